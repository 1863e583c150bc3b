import pytest

from tests.support.browser import Console, chromium, signed_in_page


# Playwright holds an event loop in this thread while it is open, under which Django refuses to
# query. So the browser must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, server):
    with signed_in_page(browser, server) as opened:
        yield opened


@pytest.fixture(autouse=True)
def console(page):
    watched = Console(page)
    yield watched
    assert watched.unexpected == []
