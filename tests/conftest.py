import os

from hypothesis import settings

# Tests run side by side, and thread pools that spin while they wait would starve each other.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(pool, "1")

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(stack): a service test that one stack is enough for")


def pytest_collection_modifyitems(items):
    def wanted(item):
        marker = item.get_closest_marker("only_on")
        stack = getattr(item, "callspec", None) and item.callspec.params.get("server")
        return not (marker and stack) or stack == marker.args[0]

    items[:] = filter(wanted, items)
