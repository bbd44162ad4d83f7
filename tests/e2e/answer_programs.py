"""Builds and starts the programs that have planted faults, or hang."""

import contextlib
import os
import signal
import subprocess

from harness import marked_line, program


def faults():
    return program("answers/faults.c", "-O3")


def ranks():
    return program("answers/ranks.c", compiler="mpicc.openmpi")


def stuck(*flags):
    return program("answers/stuck.c", *flags)


def line(source, mark):
    return str(marked_line(f"answers/{source}", mark))


@contextlib.contextmanager
def job(*command):
    """It runs meanwhile, and is then ended as a batch system would."""
    process = subprocess.Popen([str(word) for word in command], start_new_session=True,
                               stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM if "mpirun" in command[0] else signal.SIGKILL)
        process.communicate(timeout=30)
