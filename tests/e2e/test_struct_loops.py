"""struct finds the loops that the source has, at their lines and in their places."""

import os
import re
from pathlib import Path

import pytest

from harness import PROGRAMS, program, run
from struct_helpers import LIBRARY, outline, with_ancestors

FLOW = "struct_flow.s"
# The test programs call functions that do not exist.
FIXED_ADDRESS = ("-no-pie", "-fno-pie", "-nostartfiles", "-Wl,-e0,--unresolved-symbols=ignore-all")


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
        ("struct_control.c", "gcc"),
        ("struct_control.c", "clang"),
        ("struct_silent.c", "gcc"),
        ("struct_silent.c", "clang"),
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


def depths_written(source):
    return {
        (number, int(depth))
        for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1)
        for depth in re.findall(r"/\* depth (\d) \*/", line)
    }


def lines_and_depths(binary):
    return {
        (int(scope["line"]), 1 + sum(a["kind"] == "loop" for a in ancestors))
        for scope, ancestors in with_ancestors(outline(binary))
        if scope["kind"] == "loop" and scope["file"]
    }


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize(
    "source, compiler",
    [
        ("struct_parallel.c", "gcc"),
        ("struct_parallel.c", "clang"),
        ("struct_parallel.f90", "gfortran"),
        ("struct_parallel.f", "gfortran"),
    ],
)
def test_openmp_loops(source, compiler, level):
    # Linking without -fopenmp needs no OpenMP library.
    code = program(source, "-c", "-fPIC", "-fopenmp", level, compiler=compiler)
    run("gcc", "-shared", code, "-o", "library")
    assert lines_and_depths("library") == depths_written(source)


def test_directives_that_the_compiler_ignored():
    source = "struct_parallel.f90"
    assert lines_and_depths(program(source, *LIBRARY)) == depths_written(source)


def test_a_source_that_cannot_be_trusted_is_not_used():
    source = Path("loop.c")
    text = "int f(void);\nvoid g(void) {\n  do\n    f();\n  while (f());\n}\n"
    source.write_text(text)
    run("gcc", "-O2", "-g", *LIBRARY, source, "-o", "library")
    assert lines_and_depths("library") == {(3, 1)}
    os.utime("library", (0, 0))
    assert lines_and_depths("library") == {(5, 1)}, "the source is newer"
    for damaged in (text + "}", text + "#line 1\n", text[:-9], "do " * 5000, 'R"x(', "/*", "'\\"):
        source.write_text(damaged)
        os.utime(source, (0, 0))
        assert lines_and_depths("library") == {(5, 1)}, damaged
    source.unlink()
    assert lines_and_depths("library") == {(5, 1)}
    os.mkfifo(source)
    os.utime(source, (0, 0))
    assert lines_and_depths("library") == {(5, 1)}


def depths_of_loops(binary):
    """For each function, the depths of its loops as a string of digits."""
    depths = {}
    for scope, ancestors in with_ancestors(outline(binary)):
        if scope["kind"] == "function":
            depths[scope["name"]] = ""
        elif scope["kind"] == "loop":
            depths[ancestors[0]["name"]] += str(1 + sum(a["kind"] == "loop" for a in ancestors))
    return depths


def test_unusual_control_flow():
    names = re.findall(r"^ +(?:function|after_call) (\w+)", (PROGRAMS / FLOW).read_text(), re.M)
    found = depths_of_loops(program(FLOW, "-shared", "-g0"))
    assert len(names) == 15
    assert {name: found[name] for name in names} == {n: n.rpartition("_")[2] for n in names}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_loops_without_debug_information_or_local_symbols(compiler):
    flags = ("-s", "-fno-unroll-loops", "-fno-tree-vectorize")
    found = depths_of_loops(program("struct_nests.c", *LIBRARY, *flags, compiler=compiler))
    assert found["triple"] == "123"
    assert found["dispatch"] == "12"
    assert found["with_cold_part"] == "12"
    assert found["two_switches"] == ""


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize("source, compiler", [
    ("struct_nests.c", "gcc"), ("struct_nests.c", "clang"), ("struct_nests.cpp", "g++"),
    ("struct_nests.cpp", "clang++"), ("struct_nests.f90", "gfortran"),
])
def test_known_nests_without_debug_information(source, compiler, level):
    """Without lines the copies of a loop stay apart, but each function's nest is as deep."""
    written = {}
    for nest, _, _ in loops_written(source):
        function = re.match(r"(?:\(anonymous namespace\)|\S)+", nest)[0]
        written[function] = max(written.get(function, 0), 1 + nest.count("*"))
    found = {}
    for name, depths in depths_of_loops(program(source, *LIBRARY, level, "-g0",
                                                compiler=compiler)).items():
        if depths:
            found[short_name({"name": name}).rstrip("_")] = int(max(depths))
    assert found == written


def test_inlined_calls_say_where_they_are_called_and_defined():
    source = (PROGRAMS / "struct_nests.c").read_text().splitlines()
    calls = [s for s in outline(program("struct_nests.c", *LIBRARY)) if s["kind"] == "inline"]
    assert {call["name"] for call in calls} == {"mix", "total", "weigh", "is_wanted", "after"}
    for call in calls:
        assert source[int(call["line"]) - 1].startswith("INLINE")
        assert call["name"] + "(" in source[int(call["line"]) - 1]
        assert call["name"] + "(" in source[int(call["call_line"]) - 1]
