PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo serve test bench constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@echo "Compiling the numerical kernels, which takes about a minute, once."
	$(BIN)/dayloom warm
	touch $@

demo: install
	$(BIN)/dayloom demo

serve: install
	$(BIN)/dayloom serve

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

bench: install
	$(BIN)/python -m benchmarks.service

# Pins what is installed now. Dropping a local version such as +cpu lets any build of that release do.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
