"""`--quick` leaves out the tests that need a server or a browser, and those marked `slow`."""

import pytest

_is_quick = False


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=__doc__)


def pytest_configure(config):
    global _is_quick
    _is_quick = config.getoption("--quick")
    config.addinivalue_line("markers", "slow: takes seconds, so the quick tier leaves it out")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow"):
        skip_if_quick()


def skip_if_quick():
    """Whatever starts a server or another program calls this, so that no test has to say so."""
    if _is_quick:
        pytest.skip("not in the quick tier")
