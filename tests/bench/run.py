"""make bench: each figure compares with another tool, or with the bare program, in the same run.

BENCH='name ...' in the environment selects some of the benchmarks.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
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


def show(title: str, value: float, target: float, detail: str) -> None:
    verdict = "met" if value <= target else "MISSED"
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


def build() -> None:
    def cold_build() -> float:
        for folder in ("database", os.environ["XDG_CACHE_HOME"]):
            shutil.rmtree(folder, ignore_errors=True)
        return seconds("db", "build", "--no-cache")

    output(*MEASURE, "-t", *lammps(250))
    output(*PERF, *lammps(250))
    ours, perf = medians(3, cold_build,
                         lambda: seconds("perf", "report", "--stdio", "-iperf.data"))
    show("cold db build / perf report --stdio, serial LAMMPS", ours / perf, 0.2,
         f"{ours:.3f} s against {perf:.3f} s")


def accuracy() -> None:
    binary, errors = compiled("tests/programs/uneven.c"), {}
    for mode in ("cycle", "threads", "calls", "handler"):
        truth = dict(map(str.split, output(*MEASURE, binary, mode).splitlines()))
        report = output("db", "report", "functions", "--format=csv", "measurements")
        found = {row["name"]: row["cpu time (I)"] for row in csv.DictReader(report.splitlines())}
        worst = max(abs(float(found[name]) - float(truth[name])) for name in truth)
        errors[mode] = 100 * worst / sum(map(float, truth.values()))
    show("largest error of a function's time, % of the total", max(errors.values()), 2,
         ", ".join(f"{mode} {error:.2f}" for mode, error in errors.items()))


def sample() -> None:
    binary = compiled("tests/bench/deep_work.c")
    bare, empty, ours = medians(
        31, lambda: float(output(binary)), lambda: float(output(binary, "empty")),
        lambda: float(output(*MEASURE, "-t", "-e", "usertime@10000", binary)))
    show("cost of a sample / an empty handler's, 10 kHz, 100 frames",
         (ours - bare) / (empty - bare), 1.3,
         f"slowdowns: empty handler {empty / bare:.3f}, measure {ours / bare:.3f}")


def overhead() -> None:
    command = lammps(100)
    bare, ours, perf = in_turns(15, lambda: seconds(*command),
                                lambda: seconds(*MEASURE, "-t", *command),
                                lambda: seconds(*PERF, *command))
    low, middle, high = statistics.quantiles([a / b for a, b in zip(ours, bare)])
    show("LAMMPS traced / bare", middle, 1.02,
         f"quartiles {low:.3f} and {high:.3f}; "
         f"perf record {statistics.median(a / b for a, b in zip(perf, bare)):.3f}")


def startup() -> None:
    true = shutil.which("true") or "true"
    time.sleep(3)
    first = seconds(*MEASURE, true)
    bare, ours = medians(200, lambda: seconds(true), lambda: seconds(*MEASURE, true))
    show("start-up and exit, ms added", 1000 * (ours - bare), 3,
         f"the first run on an idle machine added {1000 * (first - bare):.1f} ms")


def memory() -> None:
    def peak(*prefix: str) -> float:
        process = subprocess.Popen([*prefix, *lammps(100)], stdout=subprocess.DEVNULL)
        return float(os.wait4(process.pid, 0)[2].ru_maxrss) / 1024

    bare, ours = medians(3, peak, lambda: peak(*MEASURE, "-t"))
    show("LAMMPS' peak memory, MiB added", ours - bare, 8, f"{ours:.1f} against {bare:.1f} MiB")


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


def convert() -> None:
    def size(folder: str) -> int:
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())

    def cold() -> float:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        return first_screen(original)

    if not os.environ.get("TVIEW_DATABASES"):
        print("convert: skipped, since TVIEW_DATABASES names no folder of HPCToolkit databases")
        return
    original = f"{os.environ['TVIEW_DATABASES']}/lammps-16-ranks"
    output("db", "build", original)
    show("HPCToolkit's 16-rank LAMMPS converted, MB", size("database") / 1e6, 0.9,
         f"{size('database') / size(original):.3f} of the original's {size(original) / 1e6:.1f} MB")
    first, converted = medians(15, cold, lambda: first_screen("database"))
    cold()
    (cached,) = medians(15, lambda: first_screen(original))
    show("first screen of the unconverted original, s", first, 0.3,
         f"{first / converted:.1f} times the converted one's; from the cache {cached:.3f} s")


def main() -> None:
    if not (shutil.which("lmp") and shutil.which("perf") and MELT.exists()):
        sys.exit("the benchmarks need LAMMPS and perf; run scripts/packages bench")
    os.environ.update(PATH=f"{os.environ['TVIEW_BUILD']}/bin:{os.environ['PATH']}",
                      DEBUGINFOD_URLS="", OMPI_MCA_oob_tcp_if_include="lo",
                      OMPI_MCA_btl="self,vader")
    for benchmark in (build, accuracy, sample, startup, memory, overhead, convert):
        if benchmark.__name__ not in os.environ.get("BENCH", benchmark.__name__).split():
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(XDG_CACHE_HOME=f"{folder}/cache", PERF_BUILDID_DIR=f"{folder}/perf")
            benchmark()


main()
