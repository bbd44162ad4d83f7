"""struct finds the loops that the source has, at their lines and in their places."""

import re

import pytest

from harness import PROGRAMS, marked_line, program, rows, run

LIBRARY = ("-shared", "-fPIC", "-fvisibility=protected")
# The test programs call functions that do not exist.
FIXED_ADDRESS = ("-no-pie", "-fno-pie", "-nostartfiles", "-Wl,-e0,--unresolved-symbols=ignore-all")


def outline(binary):
    return rows(run("struct", "--no-cache", "--format", "csv", binary).stdout)


def with_ancestors(scopes):
    stack = []
    for scope in scopes:
        stack[int(scope["depth"]):] = [scope]
        yield scope, stack[:-1]


def short_name(scope):
    """`*` for a loop, and otherwise the name less parameters and template arguments."""
    return re.split(r"<|\((?!anonymous)", scope["name"])[0] or "*"


def loops_found(binary):
    return sorted(
        (" ".join(map(short_name, ancestors)), scope["file"], int(scope["line"]))
        for scope, ancestors in with_ancestors(outline(binary))
        if scope["kind"] == "loop" and ancestors[0]["file"]
    )


def loops_written(source):
    path = PROGRAMS / source
    return sorted(
        (nest, str(path), number)
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for comment in re.findall(r"/\* in (.*) \*/", line)
        for nest in comment.split(" | ")
    )


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize(
    "source, compiler",
    [
        ("struct_nests.c", "gcc"),
        ("struct_nests.c", "clang"),
        ("struct_nests.cpp", "g++"),
        ("struct_nests.cpp", "clang++"),
        ("struct_nests.f90", "gfortran"),
    ],
)
def test_known_nests(source, compiler, level):
    binary = program(source, *LIBRARY, level, compiler=compiler)
    assert loops_found(binary) == loops_written(source)


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", (*LIBRARY, "-gdwarf-2")),
        ("gcc", (*LIBRARY, "-gdwarf-4")),
        ("gcc", (*LIBRARY, "-gdwarf64")),
        ("gcc", (*LIBRARY, "-gz")),
        ("gcc", (*LIBRARY, "-gz=zlib-gnu")),
        ("gcc", (*LIBRARY, "-flto")),
        ("gcc", (*LIBRARY, "-fcf-protection", "-fno-plt")),
        ("gcc", (*LIBRARY, "-O3", "-march=skylake-avx512", "-mprefer-vector-width=512")),
        ("gcc", FIXED_ADDRESS),
        ("clang", FIXED_ADDRESS),
        ("clang", (*LIBRARY, "-gdwarf-4", "-ffunction-sections")),
        ("clang", (*LIBRARY, "-O3", "-march=skylake-avx512", "-ffunction-sections")),
    ],
    ids=lambda value: value if isinstance(value, str) else value[-1],
)
def test_known_nests_with_other_options(compiler, flags):
    binary = program("struct_nests.c", *flags, compiler=compiler)
    assert loops_found(binary) == loops_written("struct_nests.c")
