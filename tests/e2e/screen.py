"""Drives the viewer in a private tmux server, or on a bare terminal where bytes matter."""

import fcntl
import itertools
import os
import pty
import re
import select
import shlex
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from harness import need, wait_until

SERVERS = itertools.count()
PRESS, RELEASE, WHEEL_UP, WHEEL_DOWN = "0;{}M", "0;{}m", "64;{}M", "65;{}M"


def starting_at(pane, command):
    """Most tests are about other panes than the summary, and so pass it by."""
    words = list(command)
    if pane and "tview" in words:
        words.insert(words.index("tview") + 1, f"--pane={pane}")
    return words


class Screen:
    def __init__(self, *command, size=(80, 24), pane="top-down"):
        need("tmux")
        command = starting_at(pane, command)
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", f"tmux{next(SERVERS)}.socket"]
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
        self.control("send-keys", "--", *keys)

    def resize(self, width, height):
        self.control("resize-window", "-x", width, "-y", height)

    def text(self, *options):
        return self.control("capture-pane", "-p", *options)

    def until(self, condition, wanted=""):
        """Waits for a screen that satisfies `condition`, and returns it."""
        def look():
            text = self.text()
            assert not re.search("SUMMARY: .*Sanitizer|runtime error", errors()), errors()
            return text and condition(text) and text

        found = wait_until(look)
        assert found, f"{wanted}\n{self.text()}{errors()}"
        return look() or found  # the first may have been only the top of a frame

    def shows(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts), texts)

    def cursor_on(self, text):
        """Waits until the tree's cursor row holds `text`; returns the screen."""
        return self.until(lambda screen: text in cursor_row(screen), text)

    def after(self, keys, *texts, without=()):
        """
        Presses `keys`, which are tmux's names or text with spaces between, and waits for a screen
        that has `texts` in that order and nothing of `without`. A space in these stands for any
        number of spaces, and ` ~ ` for anything within the line.
        """
        if keys:
            self.press(*keys.split())
        wanted = "(?s:.*?)".join(map(pattern, texts))
        return self.until(lambda screen: re.search(wanted, screen) and not any(
            re.search(pattern(text), screen) for text in without), (keys, texts, without))

    def place(self, text):
        """The column and line at which `text` first appears."""
        before = self.shows(text).partition(text)[0].split("\n")
        return len(before[-1]), len(before) - 1


def errors():
    return Path("errors").read_text(errors="replace") if os.path.exists("errors") else ""


def pattern(text):
    return ".*?".join(" +".join(map(re.escape, part.split(" "))) for part in text.split(" ~ "))


def cursor_row(screen):
    return next((line for line in screen.splitlines() if line[30:31] == ">"), "")


def mouse(place, event=PRESS):
    """What an xterm sends for that event."""
    return "\x1b[<" + event.format(f"{place[0] + 1};{place[1] + 1}")


class Terminal:
    """The viewer on a pseudo-terminal that it takes for an xterm."""

    def __init__(self, *command, size=(80, 24), pane="top-down", **options):
        command = starting_at(pane, command)
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        self.first_modes = termios.tcgetattr(self.theirs)
        with open("errors", "w") as errors:
            self.viewer = subprocess.Popen(command, stdin=self.theirs, stdout=self.theirs,
                                           stderr=errors, env={**os.environ, "TERM": "xterm"},
                                           **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.viewer.kill()
        self.viewer.wait()
        self.hang_up()
        os.close(self.theirs)

    def hang_up(self):
        if self.ours is not None:
            os.close(self.ours)
        self.ours = None

    def is_waiting(self):
        return (not select.select([self.theirs], [], [], 0)[0]
                and ") S " in Path(f"/proc/{self.viewer.pid}/stat").read_text())

    def is_silent(self, seconds):
        return not select.select([self.ours], [], [], seconds)[0]

    def answer(self, keys="", marker=b""):
        """Sends `keys`; returns all bytes until `marker` has come and the viewer waits again."""
        os.write(self.ours, keys.encode())
        seen, deadline = b"", time.monotonic() + 60
        while not (marker in seen and self.is_waiting() and self.is_silent(0)):
            assert self.viewer.poll() is None, errors()
            assert time.monotonic() < deadline, seen[-2000:]
            seen += b"" if self.is_silent(0.002) else os.read(self.ours, 65536)
        return seen

    def resize(self, width, height):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))
        self.viewer.send_signal(signal.SIGWINCH)
        return self.answer()
