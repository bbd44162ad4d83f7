"""Job control and inherited locks work as they do without `measure` in between."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import program, wait_until
from screen import Screen


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def announced_pid():
    assert wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    return int(Path("pid").read_text())


@pytest.fixture
def shell():
    with Screen("sh", "-c", "PS1='$?> ' exec bash --norc -i 2>&1") as screen:
        screen.shows("0>")
        yield screen


@pytest.mark.parametrize("prefix", ["", "measure -q"])
@pytest.mark.parametrize("wrapper", ["", "timeout 100"], ids=["plain", "own group"])
def test_the_terminal_stops_continues_and_interrupts(shell, prefix, wrapper):
    shell.press(f"{prefix} {wrapper} sh -c 'sleep 0.1; echo $$ >pid; exec sleep 100'", "Enter")
    pid = announced_pid()
    shell.press("C-z")
    shell.shows("Stopped", "148>")
    assert wait_until(lambda: state(pid) == "T")
    shell.press("fg", "Enter")
    assert wait_until(lambda: state(pid) == "S")
    shell.press("C-c")
    shell.shows("130>")


def test_a_program_that_stops_itself_gives_the_prompt_back(shell):
    shell.press("measure -q sh -c 'kill -STOP $$; exit 7'", "Enter")
    shell.shows("Stopped")
    shell.press("fg", "Enter")
    shell.shows("7>")


def test_the_viewer_that_follows_can_be_stopped(shell):
    shell.press(f"measure --view {program('phases.c')} first:0.2", "Enter")
    shell.shows("[0 summary]")
    shell.press("C-z")
    shell.shows("Stopped", "148>")


def test_a_stop_that_is_sent_to_measure_alone_reaches_the_program():
    command = ["measure", "-q", "sh", "-c", "sleep 0.1; echo $$ >pid; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=os.setpgrp) as launcher:
        pid = announced_pid()
        launcher.send_signal(signal.SIGTSTP)
        stopped = wait_until(lambda: state(pid) == state(launcher.pid) == "T")
        launcher.send_signal(signal.SIGCONT)
        launcher.stdin.close()
        assert stopped and launcher.wait(30) == 0


def test_measure_does_not_follow_a_stop_that_only_the_program_will_be_woken_from():
    command = ["measure", "-q", "sh", "-c", "echo $$ >pid; kill -STOP $$; exit 7"]
    with subprocess.Popen(command, preexec_fn=os.setpgrp) as launcher:
        pid = announced_pid()
        assert wait_until(lambda: state(pid) == "T" and list(Path("measurements").rglob("*.elf")))
        os.kill(pid, signal.SIGCONT)
        assert launcher.wait(30) == 7


def test_a_record_lock_that_was_taken_before_an_exec_is_held_to_the_end():
    script = ("import fcntl, os\n"
              "fd = os.open('lock', os.O_RDWR | os.O_CREAT)\n"
              "os.set_inheritable(fd, True)\n"
              "fcntl.lockf(fd, fcntl.LOCK_EX)\n"
              "os.execvp('measure', ['measure', 'sh', '-c', 'sleep 0.3; echo $$ >pid; cat'])")
    with subprocess.Popen(["/usr/bin/python3", "-c", script], stdin=subprocess.PIPE):
        announced_pid()
        with open("lock", "w") as lock, pytest.raises(BlockingIOError):
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
