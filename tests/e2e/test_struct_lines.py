"""Lines and chains of inlined calls agree with llvm-symbolizer.

The structure file is read here by a second reader, written from docs/structure.md.
"""

import bisect
import json
import os
import random
import re
from xml.etree import ElementTree

import pytest

from harness import need, program, run, unavailable
from struct_helpers import LIBRARY, system_library


def read_spans(text):
    """Sorted (start, end, chain). A chain has (file, line) from the innermost call outwards."""
    root = ElementTree.fromstring(text)
    files = {file.get("id"): file.get("path") for file in root.findall("file")}
    spans = []
    pending = [(function, ()) for function in root.findall("function")]
    while pending:
        scope, calls = pending.pop()
        if scope.tag == "inline":
            calls = ((files.get(scope.get("call-file")), int(scope.get("call-line", 0))), *calls)
        for child in scope:
            if child.tag != "code":
                pending.append((child, calls))
                continue
            for start, size, line in re.findall(r"(\w+)\+(\w+):(\d+)", child.get("spans")):
                place = (files.get(child.get("file")), int(line))
                spans.append((int(start, 16), int(start, 16) + int(size, 16), (place, *calls)))
    return sorted(spans, key=lambda span: span[0])


def symbolise(binary, addresses):
    need("llvm-symbolizer")
    request = "".join(f"{address:#x}\n" for address in addresses)
    command = ("llvm-symbolizer", "--output-style=JSON", "--obj", binary)
    answers = run(*command, input=request, env={"DEBUGINFOD_URLS": ""}).stdout.splitlines()
    return [json.loads(answer)["Symbol"] for answer in answers]


def expected_chain(frames):
    """Leaves out the call by which GCC inlines a function's split-off part back into it."""
    chain = frames[:1]
    for callee, caller in zip(frames, frames[1:]):
        own_part = callee["FileName"] == caller["FileName"] and (
            caller["Line"] == caller["StartLine"] == callee["StartLine"]
        )
        if not own_part:
            chain.append(caller)
    return [(frame["FileName"], frame["Line"]) for frame in chain]


def compare(binary, addresses, spans, normalise):
    def places(chain):
        return [(normalise(file), line) if line else None for file, line in chain]

    starts = [span[0] for span in spans]
    for address, frames in zip(addresses, symbolise(binary, addresses)):
        _, end, chain = spans[bisect.bisect(starts, address) - 1]
        assert address < end, hex(address)
        assert places(chain) == places(expected_chain(frames)), hex(address)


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
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_every_instruction(source, compiler, flags):
    binary = program(source, *LIBRARY, *flags, compiler=compiler)
    listing = run("objdump", "-d", "-j.text", "--no-show-raw-insn", binary).stdout
    instructions = re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.M)
    padding = re.compile(r"nop|xchg +%ax,%ax|int3")
    addresses = [int(address, 16) for address, text in instructions if not padding.search(text)]
    assert len(addresses) > 150
    compare(binary, addresses, read_spans(run("struct", "-o-", binary).stdout), os.path.realpath)


def test_libc_with_its_compressed_debug_file():
    libc = system_library("libc.so.6")
    text = run("struct", "-o-", libc).stdout
    if 'debug-info="yes"' not in text[:1000]:
        unavailable("libc's debug package is not installed")
    spans = read_spans(text)
    addresses = [span[0] for span in random.Random(1).sample(spans, 10000)]
    # The paths are relative, and llvm-symbolizer repeats their first folder.
    compare(libc, addresses, spans, os.path.basename)
    paths = {span[2][0][0] or "" for span in spans}
    assert any(path.endswith("malloc/malloc.c") for path in paths)
    assert not any(path.endswith("malloc/malloc/malloc.c") for path in paths)
