"""What mem and pthreads cost a program."""

import shutil
from functools import partial

from tools import MEASURE, compiled, medians, output, show


def call_ns(*command: str) -> float:
    shutil.rmtree("measurements", ignore_errors=True)
    return float(output(*command).partition("took ")[2].split()[0])


def resources() -> None:
    binary = str(compiled("tests/bench/calls.c"))
    ways: list[list[str]] = [[], [*MEASURE, "-e", "mem"], [*MEASURE, "-e", "mem:sampled"],
                             ["heaptrack", "-o", "heap"]]
    bare, exact, sampled, peer = medians(5, *(partial(call_ns, *way, binary) for way in ways))
    show("what mem adds to a malloc and a free / what heaptrack adds",
         (exact - bare) / (peer - bare), 0.5,
         f"{exact:.0f} ns, sampled {sampled:.0f} ns, heaptrack {peer:.0f} ns, bare {bare:.0f} ns")
    ways = [[], [*MEASURE, "-e", "pthreads"]]
    bare, counted = medians(5, *(partial(call_ns, *way, binary, "lock") for way in ways))
    show("pthreads, ns added to an uncontended lock and unlock", counted - bare, 50,
         f"{counted:.0f} ns against {bare:.0f} ns bare")
