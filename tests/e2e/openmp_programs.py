"""Builds the OpenMP programs, and reads what they say that they did."""

import pytest

from harness import BUILD, marked_line, program, report

CLANG = "clang-19"
both_compilers = pytest.mark.parametrize("compiler", ["gcc", CLANG])
LIBRARY = BUILD / "lib/tview/libtview-omp.so"


def omp_program(source, compiler, *flags):
    return program(f"omp/{source}", "-fopenmp", f"-I{BUILD}/include", *flags, compiler=compiler)


def offloading_program():
    return omp_program("offload.c", CLANG, "-fopenmp-targets=x86_64-pc-linux-gnu",
                       "-Wl,-rpath,/usr/lib/llvm-19/lib")


def told(result):
    """By what and member."""
    return {(what, int(member)): float(value)
            for what, member, value in map(str.split, result.stdout.splitlines())}


def lines(source, values):
    """Turns the keys from marks into the numbers of their lines."""
    return {marked_line(f"omp/{source}", mark.replace("_", " ")): value
            for mark, value in values.items()}


def at(source, mark, view, *options):
    line = str(marked_line(f"omp/{source}", mark))
    return [row for row in report(view, *options) if row["line"] == line]


def calls(*options):
    return {int(row["line"] or 0): int(row["calls"]) for row in report("omp", *options)}
