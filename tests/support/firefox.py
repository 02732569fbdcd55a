"""Headless Firefox, driven by Mozilla's own client: Playwright drives only its own build of it."""

import shutil
import socket
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.errors import JavascriptException
from marionette_driver.marionette import Marionette

# Firefox's own protocol reads the errors of all pages, also those of their first moments.
PAGE_ERRORS = """return Services.console.getMessageArray()
    .filter((m) => m instanceof Ci.nsIScriptError && !m.flags && m.sourceName.startsWith("file:"))
    .map(String)"""


class Firefox:
    def __init__(self, client, downloads):
        self.client, self.downloads = client, downloads

    def open(self, path, fragment=""):
        self.client.navigate(path.as_uri() + fragment)

    def find(self, selector):
        return self.client.find_element(By.CSS_SELECTOR, selector)

    def run(self, script, *arguments):
        return self.client.execute_script(script, arguments)

    def press(self, *keys):
        actions = self.client.actions.sequence("key", "keyboard")
        for key in keys:
            actions.key_down(key).key_up(key)
        actions.perform()

    def drag(self, start, end):
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start).pointer_down().pointer_move(*end).pointer_up().perform()

    def until(self, condition, message=""):
        wait = Wait(self.client, timeout=30, interval=0.05, ignored_exceptions=JavascriptException)
        return wait.until(lambda _: condition(), message=message)

    def expect(self, selector, text):
        script = (
            "return document.readyState === 'complete' && document.querySelector(arguments[0])?.textContent"
        )
        self.until(lambda: text in (self.run(script, selector) or ""), f"{selector} lacks {text}")

    def downloaded(self, name):
        path = self.downloads / name
        self.until(lambda: path.exists() and path.stat().st_size, f"{name} was not saved")
        return path

    def errors(self):
        with self.client.using_context("chrome"):
            return self.run(PAGE_ERRORS)


@contextmanager
def running_firefox(folder):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "The tests need Firefox on PATH. .ci/install-browsers installs Debian's."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (downloads := folder / "downloads").mkdir()
    prefs = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "security.fileuri.strict_origin_policy": True,  # as users have it; automation turns it off
    }
    client = Marionette(
        bin=program,
        port=port,
        headless=True,
        prefs=prefs,
        app_args=["--remote-allow-system-access"],
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        client.start_session()
        client.set_window_rect(width=1280, height=1000)
        yield Firefox(client, downloads)
    finally:
        client.cleanup()
