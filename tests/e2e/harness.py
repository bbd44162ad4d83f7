"""Runs the real commands and builds the programs they are tried on."""

import collections
import csv
import functools
import io
import json
import os
import re
import resource
import shutil
import subprocess
import time
from decimal import Decimal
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


def real_database(name):
    """One that HPCToolkit wrote. They are not ours to distribute, so they are optional."""
    if not os.environ.get("TVIEW_DATABASES"):
        pytest.skip("TVIEW_DATABASES does not name a folder of HPCToolkit databases")
    return Path(os.environ["TVIEW_DATABASES"]) / name


@functools.cache
def is_sanitized():
    return bool(re.search(rb"__[at]san_init", (BUILD / "bin/db").read_bytes()))


def capped(memory=2**28, kind=resource.RLIMIT_AS):
    """Options for `run`, which end a command that runs away. A sanitizer needs far more."""
    limits = {resource.RLIMIT_CPU: 30} if is_sanitized() else {resource.RLIMIT_CPU: 1, kind: memory}

    def apply():
        for each, most in limits.items():
            resource.setrlimit(each, (most, most))

    return {"preexec_fn": apply}


def refusal(*inputs, **options):
    """The message with which `db build` refuses its input, after which nothing may be left."""
    before = set(os.listdir())
    result = run("db", "build", *inputs, status=1, **options)
    assert result.stdout == "" and set(os.listdir()) == before
    return result.stderr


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


def cost(table, name, metric="cpu time", kind="I"):
    """The cost of the rows of that name in a list; 0 without any."""
    return sum(float(row[f"{metric} ({kind})"]) for row in table if row["name"] == name)


def paths(table):
    """Each row of a tree, with the names from below the root down to it."""
    names = []
    for row in table:
        names[int(row["depth"]):] = [row["name"]]
        yield tuple(names[1:]), row


def own_costs(metric, *options):
    """The exclusive cost of each path of frames that has any, exactly."""
    costs, frames = collections.Counter(), [()]
    for row in report("top-down", *options)[1:]:
        depth, is_frame = int(row["depth"]), row["kind"] in ("function", "inline")
        frames[depth:] = [frames[depth - 1] + (row["name"],) * is_frame]
        costs[frames[depth]] += Decimal(row[f"{metric} (E)"]) * is_frame
    return dict(+costs)


def profile(*arguments, **options):
    """Measures a command quietly and builds `database`; returns the command's result."""
    result = run("measure", "-q", *arguments, **options)
    run("db", "build")
    return result


def counts(event):
    """Whether this user can count a perf event here."""
    return event in run("measure", "--list").stdout.split("sampled here")[-1].split()


def need_papi():
    if not counts("perf::TASK-CLOCK"):
        unavailable("PAPI cannot sample a software event here")


def papi_units():
    """The counting units that PAPI itself finds. It finds none on a processor newer than it."""
    need("papi_component_avail")
    units = re.search("PMUs supported: (.*)", run("papi_component_avail").stdout)
    if not units:
        pytest.skip("PAPI does not know this processor")
    return units[1].split(", ")


def mpirun(ranks, launcher="mpirun.openmpi"):
    """The start of a command that launches ranks on this host, over loopback."""
    need(launcher)
    if "hydra" in launcher:
        return [launcher, "-iface", "lo", "-n", str(ranks)]
    return [launcher, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
            "-n", str(ranks)]


def wait_until(condition, seconds=30):
    """Polls until `condition` gives something true, and returns that; None if it never does."""
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result or None
