"""Firefox, driven through its own Marionette protocol: JSON with its length in front."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

OFFLINE = {
    "marionette.port": 0,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "browser.newtabpage.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # whatever else it wants, it can look up no host
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def soon(found, seconds=90):
    """What `found` gives once it gives anything."""
    end = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < end
        time.sleep(0.1)
    return value


@contextmanager
def firefox(program, folder):
    """A tab that saves its downloads in `folder`."""
    (profile := folder / "profile").mkdir()
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = (
        f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in (OFFLINE | saving).items()
    )
    (profile / "user.js").write_text("".join(lines))
    line = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        line, env={"HOME": str(folder), "PATH": os.environ["PATH"]}, **quiet
    ) as process:
        try:
            active = profile / "MarionetteActivePort"
            port = int(soon(lambda: active.exists() and active.read_text("utf-8")))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as link:
                yield Tab(link.makefile("rwb"))
        finally:
            process.terminate()


class Tab:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.ask("NewSession")

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, answer = self._receive()
        assert error is None, error
        return answer.get("value")

    def _receive(self):
        digits = b""
        while (letter := self.stream.read(1)).isdigit():
            digits += letter
        return json.loads(self.stream.read(int(digits)))

    def find(self, selector):
        def found():
            try:
                return self.ask("FindElement", using="css selector", value=selector)
            except AssertionError:
                return None

        return next(iter(soon(found).values()))

    def type(self, selector, text):
        self.ask("ElementSendKeys", id=self.find(selector), text=str(text))

    def click(self, selector):
        self.ask("ElementClick", id=self.find(selector))

    def text(self, selector):
        return self.ask("GetElementProperty", id=self.find(selector), name="textContent")
