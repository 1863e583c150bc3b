"""A real Chromium, and checks that every page must pass."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

ROOT = Path(__file__).parents[2]
AXE = ROOT / "frontend/node_modules/axe-core/axe.min.js"
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Only a failing test waits this long. Others may share the machine with a simulation.
PATIENCE_MS = 45_000


@contextmanager
def chromium():
    program = require(*CHROMIUM_NAMES, install="Chromium (apt install chromium)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as driver, driver.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def signed_in_page(browser, server, **options):
    """A 1280 px page on which paths such as "/runs" can be opened. `options` are Playwright's."""
    usual = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"}
    with browser.new_context(base_url=server.url, **usual | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.request.get(server.sign_in_url)
        yield context.new_page()


class Console:
    """What went wrong in a page: errors, uncaught exceptions, and requests to other hosts."""

    def __init__(self, page):
        self._errors = []
        self._allowed = []
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self._errors.append(error.stack or error.message))
        page.on("request", self._note_request)

    def allow(self, text):
        """For an error that a test provokes. Chromium logs every 4xx, as "status of 409"."""
        self._allowed.append(text)

    @property
    def unexpected(self):
        return [error for error in self._errors if not any(text in error for text in self._allowed)]

    def _note_message(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} ({message.location['url']})")

    def _note_request(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            self._errors.append(f"A request left this machine: {request.url}")


def assert_accessible(page):
    """Fails on what axe rates serious or critical in the page as it now stands."""
    # Evaluated, since the content security policy would refuse a script tag.
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate(
        """async () => {
            // Text that is still fading in has less contrast than it will have.
            const ending = document.getAnimations().filter((each) => each instanceof CSSTransition);
            await Promise.allSettled(ending.map((each) => each.finished));
            return (await axe.run({ resultTypes: ["violations"] })).violations;
        }"""
    )
    findings = [
        f"{violation['id']}: {node['html'][:200]}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not findings, "\n\n".join(findings)


def assert_fits(page):
    """Fails if the page or a part of it scrolls sideways, or cuts off a text or an input."""
    too_wide = page.evaluate(
        """() => [...document.querySelectorAll("html, body *:not(svg *)")].filter((element) => {
            const { width, right } = element.getBoundingClientRect();
            // What is a pixel wide is only there for screen readers.
            if (width <= 1 || !element.checkVisibility({ visibilityProperty: true })) return false;
            const cuts = getComputedStyle(element).overflowX !== "visible";
            const hasText = element.value || element.innerText?.trim();
            const overflows = element.scrollWidth > element.clientWidth + 1;
            return right > innerWidth + 1 || (cuts && hasText && overflows);
        }).map((each) => `${each.tagName} ${each.value || each.innerText}`.slice(0, 80))"""
    )
    assert not too_wide, f"{page.url}: {too_wide}"
