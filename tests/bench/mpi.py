"""What the MPI collectors cost a program."""

import shutil
from functools import partial
from pathlib import Path

from tools import MEASURE, ROOT, medians, output, show

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n"]
TARGETS = {"mpip:depth=1": 150, "mpip": 400, "mpit": 500}


def launch(ranks: int, event: str, *arguments: str) -> float:
    shutil.rmtree("measurements", ignore_errors=True)
    measure = [*MEASURE, "-e", event] if event else []
    return float(output(*MPIRUN, str(ranks), *measure, "./mpi_calls", *arguments))


def added_kib(ranks: int) -> tuple[float, float]:
    """To the first rank's heap, and the largest log."""
    heap = launch(ranks, "", "ring")
    heap = launch(ranks, "mpip", "ring") - heap
    log = max(path.stat().st_size for path in Path("measurements").rglob("*") if path.is_file())
    return heap / 1024, log / 1024


def mpi() -> None:
    output("mpicc.openmpi", "-O2", "-g", str(ROOT / "tests/bench/mpi_calls.c"), "-o", "mpi_calls")
    bare, *measured = medians(9, *(partial(launch, 1, event) for event in ("", *TARGETS)))
    for (event, target), time in zip(TARGETS.items(), measured):
        show(f"{event}, ns added to an MPI call", time - bare, target,
             f"{time:.0f} ns against {bare:.0f} ns bare")
    few, many = added_kib(4), added_kib(64)
    show("memory that mpip adds to a rank with two peers, 64 ranks / 4", sum(many) / sum(few), 1.1,
         f"heap {many[0]:.0f} against {few[0]:.0f} KiB, log {many[1]:.0f} against {few[1]:.0f} KiB")
