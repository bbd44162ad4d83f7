"""Compares a structure file with llvm-symbolizer. Its reader is written from docs/structure.md."""

import bisect
import json
import re
from xml.etree import ElementTree

from harness import need, run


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
    command = ("llvm-symbolizer", "--output-style=JSON", "--functions=short", "--obj", binary)
    answers = run(*command, input=request, env={"DEBUGINFOD_URLS": ""}).stdout.splitlines()
    return [json.loads(answer)["Symbol"] for answer in answers]


def expected_chain(frames):
    """Leaves out the call by which GCC inlines a function's split-off part back into it."""
    chain = frames[:1]
    for callee, caller in zip(frames, frames[1:]):
        own_part = callee["FunctionName"] == caller["FunctionName"] and (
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
