"""Lines and chains of inlined calls agree with llvm-symbolizer."""

import os
import random
import re
import shutil

import pytest

from harness import need, program, run, unavailable
from struct_helpers import LIBRARY, system_library
from struct_lines import compare, read_spans


def instructions(binary):
    """Their addresses according to objdump, less padding."""
    listing = run("objdump", "-d", "-j.text", "--no-show-raw-insn", binary).stdout
    padding = re.compile(r"nop|xchg +%ax,%ax|int3")
    rows = re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.M)
    return [int(address, 16) for address, text in rows if not padding.search(text)]


@pytest.mark.parametrize(
    "source, compiler, flags",
    [
        ("struct_nests.c", "gcc", ("-O3",)),
        ("struct_nests.c", "gcc", ("-gdwarf-4",)),
        ("struct_nests.c", "gcc", ("-flto",)),
        ("struct_nests.c", "clang", ("-O3",)),
        ("struct_nests.c", "clang", ("-gdwarf-4",)),
        ("struct_nests.c", "clang", ("-ffunction-sections",)),
        ("struct_nests.c", "clang", ("-gline-tables-only",)),
        ("struct_nests.cpp", "g++", ("-O0",)),
        ("struct_nests.cpp", "g++", ("-O2",)),
        ("struct_nests.cpp", "clang++", ("-O0",)),
        ("struct_nests.cpp", "clang++", ("-O2",)),
        ("struct_nests.f90", "gfortran", ("-O3",)),
        ("struct_vectors.c", "gcc", ("-O3", "-gsplit-dwarf")),
        ("struct_more.cpp", "g++", ("-O3",)),
        ("struct_more.cpp", "g++", ("-flto",)),
        ("struct_more.cpp", "clang++", ("-flto", "-fuse-ld=lld")),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_every_instruction(source, compiler, flags):
    binary = program(source, *LIBRARY, *flags, compiler=compiler)
    addresses = instructions(binary)
    assert len(addresses) > 150
    compare(binary, addresses, read_spans(run("struct", "-o-", binary).stdout), os.path.realpath)


def test_libc_with_its_compressed_debug_file():
    libc = system_library("libc.so.6")
    text = run("struct", "-o-", libc).stdout
    if 'debug-info="yes"' not in text[:1000]:
        unavailable("libc's debug package is not installed")
    spans = read_spans(text)
    addresses = random.Random(1).sample(instructions(libc), 100_000)
    # The paths are relative, and llvm-symbolizer repeats their first folder.
    compare(libc, addresses, spans, os.path.basename)
    paths = {span[2][0][0] or "" for span in spans}
    assert any(path.endswith("malloc/malloc.c") for path in paths)
    assert not any(path.endswith("malloc/malloc/malloc.c") for path in paths)


def test_the_debug_build_of_python():
    need("python3-dbg")
    python = os.path.realpath(shutil.which("python3-dbg"))
    addresses = random.Random(2).sample(instructions(python), 100_000)
    compare(python, addresses, read_spans(run("struct", "-o-", python).stdout), os.path.basename)
