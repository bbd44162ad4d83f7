"""Runs the real commands and builds the programs they are tried on."""

import csv
import functools
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TVIEW_BUILD", ROOT / "build"))
PROGRAMS = ROOT / "tests" / "programs"
SCRATCH = None  # set once per session


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command to its end. `status=None` accepts any exit status."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert status is None or result.returncode == status, (command, result.stderr)
    return result


def need(*commands):
    """Skips the test without these commands, except in CI, where nothing may be missing."""
    for command in commands:
        if not shutil.which(command):
            unavailable(f"{command} is not installed")


def unavailable(reason):
    if os.environ.get("TVIEW_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


@functools.lru_cache(maxsize=None)
def program(source, *flags, compiler=None):
    """Compiles tests/programs/SOURCE once, at -O2 -g and then `flags`; returns the binary."""
    source = PROGRAMS / source
    compiler = compiler or {".cpp": "g++", ".f90": "gfortran"}.get(source.suffix, "gcc")
    need(compiler)
    folder = SCRATCH / str(len(list(SCRATCH.iterdir())))
    folder.mkdir()
    binary = folder / source.stem
    run(compiler, "-O2", "-g", "-pthread", source, "-o", binary, *flags, "-ldl", "-lm", cwd=folder)
    return binary


def marked_line(source, mark):
    """The number of the one line of tests/programs/SOURCE that has the comment `/* MARK */`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if f"/* {mark} */" in line]
    return number


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def report(view, *options):
    return rows(run("db", "report", view, "--format", "csv", *options).stdout)


def info(*options):
    return json.loads(run("db", "info", "--format", "json", *options).stdout)
