"""What omptp costs a program."""

import shutil
from functools import partial

from tools import MEASURE, ROOT, medians, output, show

THREADS = 2
OPTIONS = (["-e", "omptp"], ["-t", "-e", "omptp"])


def time_ns(*command: str) -> float:
    shutil.rmtree("measurements", ignore_errors=True)
    return float(output(*command))


def openmp() -> None:
    for compiler in ("gcc", "clang-19"):
        if not shutil.which(compiler):
            print(f"{compiler} is not installed, so its OpenMP runtime is left out")
            continue
        output(compiler, "-O2", "-g", "-fopenmp", f"{ROOT}/tests/bench/regions.c", "-o", "regions")
        ways = [partial(time_ns, *MEASURE, *options, "./regions") for options in OPTIONS]
        bare, *measured = medians(5, partial(time_ns, "./regions"), *ways)
        for options, time in zip(OPTIONS, measured):
            show(f"{compiler}, {' '.join(options)}, ns added per region and thread",
                 (time - bare) / THREADS, 1000, f"{time:.0f} ns against {bare:.0f} ns bare")
        bare, time = medians(5, partial(time_ns, "./regions", "locks"),
                             partial(time_ns, *MEASURE, *OPTIONS[0], "./regions", "locks"))
        print(f"{compiler}, omptp, an uncontended lock: {time:.0f} ns against {bare:.0f} ns bare")
