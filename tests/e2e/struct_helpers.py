"""What the tests of struct share."""

import subprocess
from pathlib import Path

from harness import rows, run

LIBRARY = ("-shared", "-fPIC", "-fvisibility=protected")


def outline(binary):
    return rows(run("struct", "--no-cache", "--format", "csv", binary).stdout)


def with_ancestors(scopes):
    stack = []
    for scope in scopes:
        stack[int(scope["depth"]):] = [scope]
        yield scope, stack[:-1]


def functions(binary):
    return [scope for scope in outline(binary) if scope["kind"] == "function"]


def symbols(binary):
    """The address of each defined symbol, according to nm."""
    lines = run("nm", "--defined-only", binary).stdout.splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


def system_library(name):
    return Path(subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip())


def build_id(binary):
    return run("readelf", "-n", binary).stdout.split("Build ID: ")[1].split()[0]
