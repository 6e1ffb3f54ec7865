PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo serve lint test bench constraints

install: .venv/compiled

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv/compiled: .venv/installed
	@echo "Compiling the numerical kernels. This takes a minute or so, once."
	$(BIN)/dayloom warm
	touch $@

demo: install
	$(BIN)/dayloom demo

serve: install
	$(BIN)/dayloom serve

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

bench: install
	$(BIN)/python -m benchmarks.service

# Pins what is installed now. Dropping a local version such as +cpu lets any build of that release do.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
