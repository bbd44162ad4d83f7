"""make bench: each figure is a ratio to another tool, or to the bare program, in the same run."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]
REPEATS = 5


def seconds(*command: str) -> float:
    """The wall time of a command, whose output is dropped."""
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return time.perf_counter() - start


def paired(ours: Callable[[], float], theirs: Callable[[], float]) -> tuple[float, float]:
    """The medians of alternating runs."""
    pairs = [(ours(), theirs()) for _ in range(REPEATS)]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)


def show(title: str, ours: float, theirs: float, target: float) -> None:
    verdict = "met" if ours / theirs <= target else "MISSED"
    print(f"{title}: {ours:.3f} s / {theirs:.3f} s = {ours / theirs:.3f}"
          f" (target {target}, {verdict})", flush=True)


def cold_build() -> float:
    for folder in ("database", os.environ["XDG_CACHE_HOME"]):
        shutil.rmtree(folder, ignore_errors=True)
    return seconds("db", "build", "--no-cache")


def bench_build() -> None:
    seconds("measure", "-t", *LAMMPS)
    seconds("perf", "record", "-F", "1000", "--call-graph", "dwarf", *LAMMPS)
    ours, theirs = paired(cold_build, lambda: seconds("perf", "report", "--stdio"))
    show("cold db build / perf report --stdio, serial LAMMPS", ours, theirs, 0.2)


def main() -> None:
    if not (shutil.which("lmp") and shutil.which("perf") and MELT.exists()):
        sys.exit("the benchmarks need LAMMPS and perf; run scripts/packages bench")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(PATH=f"{os.environ['TVIEW_BUILD']}/bin:{os.environ['PATH']}",
                          XDG_CACHE_HOME=f"{folder}/cache", PERF_BUILDID_DIR=f"{folder}/perf",
                          DEBUGINFOD_URLS="", OMPI_MCA_oob_tcp_if_include="lo",
                          OMPI_MCA_btl="self,vader")
        Path("in.melt").write_text(MELT.read_text().replace("0 10 0 10 0 10", "0 20 0 20 0 20"))
        bench_build()


main()
