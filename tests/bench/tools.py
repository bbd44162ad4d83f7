"""What the benchmarks share: running, timing in turns, and showing a figure beside its target."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[2]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
MEASURE = ["measure", "-q"]
PERF = ["perf", "record", "-q", "-o", "perf.data", "-F", "1000", "--call-graph", "dwarf"]


def output(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def seconds(*command: str) -> float:
    """The wall time of a command."""
    start = time.perf_counter()
    output(*command)
    return time.perf_counter() - start


def in_turns(rounds: int, *trials: Callable[[], float]) -> list[list[float]]:
    """Each trial's results. They take turns, so that a change of the machine's speed hits all."""
    results: list[list[float]] = [[] for _ in trials]
    for number in range(rounds):
        for offset in range(len(trials)):
            turn = (number + offset) % len(trials)
            results[turn].append(trials[turn]())
    return results


def medians(rounds: int, *trials: Callable[[], float]) -> list[float]:
    return [statistics.median(results) for results in in_turns(rounds, *trials)]


def show(title: str, value: float, target: float, detail: str, at_least: bool = False) -> None:
    verdict = "met" if (value >= target if at_least else value <= target) else "MISSED"
    print(f"{title}: {value:.3f} (target {target}, {verdict})\n    {detail}", flush=True)


def compiled(source: str) -> str:
    binary = f"./{Path(source).stem}"
    output("cc", "-O2", "-g", "-w", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT}", str(ROOT / source),
           "-o", binary)
    return binary


def lammps(steps: int) -> list[str]:
    """The Lennard-Jones melt with 32,000 atoms."""
    text = MELT.read_text().replace("0 10 0 10 0 10", "0 20 0 20 0 20")
    Path("in.melt").write_text(text.replace("run\t\t250", f"run {steps}"))
    return ["lmp", "-in", "in.melt", "-log", "none"]


def usage(*command: str) -> tuple[float, float, float]:
    """A command's wall time, CPU time and peak memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, close_fds=False)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def first_screen(database: str) -> float:
    """The wall time from starting the viewer on a terminal until its last line is drawn."""
    ours, theirs = os.openpty()
    start, screen = time.perf_counter(), b""
    with subprocess.Popen(["tview", database], stdin=theirs, stdout=theirs,
                          env={**os.environ, "TERM": "xterm", "LINES": "24", "COLUMNS": "80"}):
        os.close(theirs)
        while b"quit" not in screen:
            screen += os.read(ours, 65536)
        elapsed = time.perf_counter() - start
        os.write(ours, b"q")
    os.close(ours)
    return elapsed


if __name__ == "__main__":  # as a rank's wrapper
    print(*usage(*sys.argv[1:]), flush=True)
