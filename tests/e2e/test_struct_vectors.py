"""Loops are marked as the compiler says it vectorised them, and all their copies are one scope."""

import re
import shutil
from xml.etree import ElementTree

import pytest

from harness import PROGRAMS, marked_line, need, profile, program, report, run
from struct_helpers import LIBRARY, outline

TARGETS = {
    "sse": (),
    "avx2": ("-mavx2", "-mfma"),
    "avx512": ("-march=skylake-avx512", "-mprefer-vector-width=512"),
}
BUILDS = [("struct_vectors.c", "gcc"), ("struct_vectors.c", "clang"),
          ("struct_vectors.f90", "gfortran")]


def compile_with_remarks(source, compiler, *flags):
    """The lines of the loops that the compiler vectorised, with the widest vectors it names."""
    need(compiler)
    remarks = "-Rpass=loop-vectorize" if compiler == "clang" else "-fopt-info-vec-optimized"
    text = run(compiler, *LIBRARY, "-g", *flags, remarks, PROGRAMS / source, "-o", "library").stderr
    lines = {}
    pattern = r":(\d+):\d+: (?:optimized: loop vectorized using (\d+) byte|remark: vectorized loop)"
    for line, size in re.findall(pattern, text):
        lines[int(line)] = max(lines.get(int(line), 0), 8 * int(size or 0))
    return lines


def statement_above(source, line):
    """GCC's remarks may have a line of the loop's body."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(n for n in range(line, 0, -1) if re.match(r" +(for|do) ", lines[n - 1]))


def widest_register(source, line):
    """In the function that has the line, according to objdump. Clang's remarks count elements."""
    above = "\n".join((PROGRAMS / source).read_text().splitlines()[:line])
    function = re.findall(r"^\w+ (\w+)\(", above, re.M)[-1]
    code = run("objdump", f"--disassemble={function}", "library").stdout
    return 512 if "%zmm" in code else 256 if "%ymm" in code else 128


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("source, compiler", BUILDS)
def test_marks_agree_with_the_compiler(source, compiler, target):
    remarks = compile_with_remarks(source, compiler, "-O3", *TARGETS[target])
    expected = {statement_above(source, line): bits or widest_register(source, line)
                for line, bits in remarks.items()}
    loops = [s for s in outline("library") if s["kind"] == "loop"]
    assert len(expected) >= 2 and len(loops) > len(expected)
    assert len({loop["line"] for loop in loops}) == len(loops), "copies are one scope"
    found = {int(s["line"]): int(s["vector_bits"]) for s in loops if s["vector_bits"] != "0"}
    assert found == expected


@pytest.mark.parametrize("source, compiler", BUILDS)
def test_nothing_is_marked_without_optimisation(source, compiler):
    loops = [s for s in outline(program(source, *LIBRARY, "-O0", compiler=compiler))
             if s["kind"] == "loop"]
    assert loops and {loop["vector_bits"] for loop in loops} == {"0"}


def loop_depths_of_lines(binary):
    """For each line, the depths of the loops that its instructions are in."""
    depths, pending = {}, [(ElementTree.fromstring(run("struct", "-o-", binary).stdout), 0)]
    while pending:
        scope, depth = pending.pop()
        pending += [(child, depth + (child.tag == "loop")) for child in scope]
        for line in re.findall(r":(\d+)", scope.get("spans", "")):
            depths.setdefault(int(line), set()).add(depth)
    return depths


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O3",),
                                   ("-O3", "-mavx2", "-funroll-loops")], ids=" ".join)
@pytest.mark.parametrize("source, compiler", BUILDS)
def test_peeled_and_remainder_code_is_in_its_loop(source, compiler, flags):
    found = loop_depths_of_lines(program(source, *LIBRARY, *flags, compiler=compiler))
    for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1):
        if depth := re.search(r"/\* depth (\d) \*/", line):
            assert found[number] == {int(depth[1])}, line
        elif re.match(r"    (call )?use\(", line):
            assert found.get(number, {0}) == {0}, line


def test_a_call_that_also_follows_the_loop_is_not_charged_to_it():
    found = loop_depths_of_lines(program("struct_vectors.c", *LIBRARY, "-O2", compiler="gcc"))
    line = marked_line("struct_vectors.c", "merged")
    assert line + 4 not in found, "the compiler has merged the calls, and kept the inner one's line"
    assert 0 in found[line]


def test_the_remainder_of_a_vectorised_loop_is_found_without_the_source():
    shutil.copy(PROGRAMS / "struct_vectors.c", "gone.c")
    run("gcc", "-O3", "-g", "-mavx2", *LIBRARY, "gone.c", "-o", "library")
    lines = (PROGRAMS / "struct_vectors.c").read_text().splitlines()
    shutil.move("gone.c", "elsewhere.c")
    found = loop_depths_of_lines("library")
    (axpy,), (stencil,) = ([n for n, line in enumerate(lines, 1) if text in line]
                           for text in ("+= factor", "= 0.25F"))
    assert (found[axpy], found[stencil]) == ({1}, {2})


def test_the_views_have_one_marked_row_with_all_the_cost():
    source = "short_vectors.c"
    profile(program(source, "-O3"))
    scaling, chain = (f"loop at {source}:{marked_line(source, mark)}"
                      for mark in ("scale", "chain"))
    loops = {row["name"]: row for row in report("loops")}
    (function,) = [row for row in report("functions") if row["name"] == "scale"]
    row = loops[f"{scaling} in scale"]
    assert (row["vector_bits"], loops[f"{chain} in chain"]["vector_bits"]) == ("128", "0")
    body = marked_line(source, "body")
    (line,) = [r for r in report("top-down") if r["name"] == f"{source}:{body}"]
    assert 0 < float(line["cpu time (I)"]) <= float(row["cpu time (I)"])
    assert float(row["cpu time (I)"]) <= float(function["cpu time (I)"])
    text = run("db", "report", "top-down").stdout
    assert f"{scaling} (vector 128)" in text and f"{chain} (scalar)" in text
    shared = f"loop at {source}:{marked_line(source, 'shared')}"
    assert f"{shared} (scalar)" in text and f"{shared} (vector 128)" in text
    assert f"{shared} in add (scalar or vector 128)" in run("db", "report", "loops").stdout
