"""Drives the viewer in a private tmux server."""

import shlex
import subprocess

from harness import need, wait_until


class Screen:
    def __init__(self, *command, size=(80, 24)):
        need("tmux")
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket"]
        line = shlex.join(map(str, command))
        script = f'{line} 2>errors; echo "status $?"; sleep 600'
        self.control("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        subprocess.run([*self.tmux, "kill-server"], capture_output=True)

    def control(self, *words):
        command = [*self.tmux, *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def press(self, *keys):
        self.control("send-keys", *keys)

    def resize(self, width, height):
        self.control("resize-window", "-x", width, "-y", height)

    def text(self, *options):
        return self.control("capture-pane", "-p", *options)

    def until(self, condition):
        """Waits for a screen that satisfies `condition`, and returns it."""
        found = wait_until(lambda: (text := self.text()) and condition(text) and text)
        assert found, self.text() + open("errors").read()
        return found

    def shows(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts))

    def cursor_on(self, text):
        """Waits until the tree's cursor row holds `text`; returns the screen."""
        return self.until(lambda screen: text in cursor_row(screen))


def cursor_row(screen):
    return next((line for line in screen.splitlines() if line[30:31] == ">"), "")
