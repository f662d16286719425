"""Driving a packet's page in real browsers, from a file and with no network."""

import itertools
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

_FEATURES_OFF = (
    # The address bar's pages and a spare process, which would double the cost of each window.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess"),
    # Ours replaces Playwright's own list, of which these keep a page predictable and the browser off the network.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding", "AimEnabled"),
    *("LensOverlay", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
)
QUIET = [
    f"--disable-features={','.join(_FEATURES_OFF)}",
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
_numbers = itertools.count()


def program(name):
    for path in filter(None, map(shutil.which, PROGRAMS[name])):
        return path
    pytest.skip(f"{name} is not on PATH")


class Tab:
    """In Chromium, through Playwright. Every action waits until the page has stored what it led to."""

    def __init__(self, context, path="page.html"):
        self.page, self.url = context.new_page(), Path(path).resolve().as_uri()
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("request", lambda sent: sent.url.startswith(("file:", "blob:")) or self.faults.append(sent.url))
        self.page.goto(self.url)
        self.settled()

    def settled(self):
        self.page.locator("#app[aria-busy=false]").wait_for()
        assert self.faults == []
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settled()

    def types(self, text):
        self.page.keyboard.type(text)
        return self.settled()

    def reload(self):
        self.page.once("dialog", lambda warning: warning.accept())
        self.page.reload()
        return self.settled()

    def click(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name).last.click()
            self.settled()
        return self

    def text(self, selector="body"):
        return self.page.locator(selector).inner_text()

    def download(self):
        with self.page.expect_download() as started:
            self.click("Download labels")
        path = Path(f"{next(_numbers)}-{started.value.suggested_filename}")
        started.value.save_as(path)
        return path

    def resume(self, path):
        self.page.locator("#file").set_input_files(path)
        self.page.locator("#message", has_text=Path(path).name).wait_for()
        return self.settled()


def until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Firefox:
    """The system's own build, through its Marionette protocol. Playwright drives only a patched one."""

    def __init__(self, folder):
        self.downloads, profile = folder / "downloads", folder / "profile"
        for each in (self.downloads, profile):
            each.mkdir(parents=True, exist_ok=True)
        preferences = {
            "marionette.port": 0,
            "remote.prefs.recommended": False,  # they would lift the rules for local files, which raters have
            "network.dns.disabled": True,
            # Its own start pages and spare processes cost more than the test does.
            "browser.startup.page": 0,
            "browser.startup.homepage_override.mstone": "ignore",
            "browser.aboutwelcome.enabled": False,
            "browser.newtabpage.enabled": False,
            "browser.newtab.preload": False,
            "datareporting.policy.dataSubmissionEnabled": False,
            "dom.ipc.processPrelaunch.enabled": False,
            "ui.prefersReducedMotion": 1,
            "layout.frame_rate": 10,
            "browser.download.folderList": 2,
            "browser.download.dir": str(self.downloads),
        }
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
        (profile / "user.js").write_text("".join(lines))
        port = profile / "MarionetteActivePort"
        port.unlink(missing_ok=True)
        command = [program("firefox"), "--headless", "--marionette", "--offline", "--no-remote", "--profile", profile]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._port = port

    def __enter__(self):
        try:
            address = "127.0.0.1", int(until(lambda: self._port.exists() and self._port.read_text()))
            with socket.create_connection(address, timeout=120) as connection:
                self._stream = connection.makefile("rwb")
            self._receive()
            self.send("NewSession")
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *error):
        """It is always killed, with no chance to tidy up."""
        self.process.kill()
        self.process.wait()
        self._stream.close()

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, next(_numbers), f"WebDriver:{command}", parameters])
        self._stream.write(f"{len(message)}:{message}".encode())
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value", result)

    def value(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def text(self, selector="body"):
        return self.value(f"document.querySelector({json.dumps(selector)}).innerText")

    def settled(self):
        until(lambda: self.value("document.querySelector('#app[aria-busy=false]') !== null"))
        return self

    def open(self, path="page.html"):
        """In a new tab, whose handle it gives."""
        handle = self.send("NewWindow", type="tab")["handle"]
        self.send("SwitchToWindow", handle=handle)
        self.send("Navigate", url=Path(path).resolve().as_uri())
        self.settled()
        return handle

    def press(self, *keys):
        codes = [{"Enter": "\ue006", "ArrowRight": "\ue014"}.get(key, key) for key in keys]
        strokes = [{"type": kind, "value": code} for code in codes for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])
        return self.settled()

    def _find(self, xpath):
        [element] = self.send("FindElement", using="xpath", value=xpath).values()
        return element

    def click(self, *names):
        for name in names:
            self.send("ElementClick", id=self._find(f"//button[contains(., '{name}')]"))
            self.settled()
        return self

    def download(self):
        self.click("Download labels")
        return until(lambda: [file for file in self.downloads.glob("*.json") if file.read_text().endswith("\n")])[0]

    def resume(self, path):
        self.send("ElementSendKeys", id=self._find("//input[@type='file']"), text=str(path.resolve()))
        until(lambda: path.name in self.text("#message"))
        return self.settled()
