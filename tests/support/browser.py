"""Headless Chromium for tests of pages. A test module gets it with `pytest_plugins = ["browser"]`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


def chromium_path():
    """The system's, best its headless shell, which takes half the time. None leaves it to Playwright."""
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


# Closed after each module, because Playwright keeps an event loop running in the main thread.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, tmp_path_factory):
    """visit(path, fragment="", **context_options) opens a file and gives Playwright's page.

    The test fails on a console error, a failed request, or a request for anything but the tests' own files.
    `page.problems` lists them, for a test that expects some.
    """
    contexts, problems = [], []
    inside = (tmp_path_factory.getbasetemp().as_uri(), "data:", "blob:")

    def open_page(path, fragment="", **options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.problems = problems
        page.on("pageerror", lambda error: problems.append(f"error: {error}"))
        page.on("console", lambda line: line.type == "error" and problems.append(f"console: {line.text}"))
        page.on(
            "request", lambda sent: sent.url.startswith(inside) or problems.append(f"outside: {sent.url}")
        )
        # Leaving a page aborts what it was still loading, which is no failure.
        page.on(
            "requestfailed",
            lambda sent: sent.failure == "net::ERR_ABORTED" or problems.append(f"failed: {sent.url}"),
        )
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
