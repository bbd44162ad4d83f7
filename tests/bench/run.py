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

from large import large, ranks, real, trace
from mpi import mpi
from openmp import openmp
from resources import resources
from structure import structure, sweep
from tools import (MEASURE, MELT, PERF, compiled, first_screen, in_turns, lammps, medians, output,
                   seconds, show)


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


def answer() -> None:
    def after_the_end() -> float:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        command = [*MEASURE, "--report", "sh", "-c", '"$@" -screen none; date +%s.%N', "sh"]
        ended = float(output(*command, *lammps(steps)).split()[0])
        return time.time() - ended

    steps = int(100 * 5 / seconds(*lammps(100)))
    (wait, ) = medians(3, after_the_end)
    show("seconds from the end of a 5 s LAMMPS run to its summary, cold cache", wait, 0.5,
         f"{steps} steps")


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
    for benchmark in (build, accuracy, sample, startup, memory, overhead, convert, structure, sweep,
                      mpi, openmp, resources, answer, trace, real, large, ranks):
        if benchmark.__name__ not in os.environ.get("BENCH", benchmark.__name__).split():
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(XDG_CACHE_HOME=f"{folder}/cache", PERF_BUILDID_DIR=f"{folder}/perf")
            benchmark()


main()
