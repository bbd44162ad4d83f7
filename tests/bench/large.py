"""Benchmarks of huge runs. They need 10 GB in the temporary folder."""

import json
import mmap
import os
import random
import select
import statistics
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from tools import MEASURE, ROOT, compiled, first_screen, lammps, medians, output, show, usage

SIZES = {"tiny": (4, 300, 4000), "small": (410, 10**5, 10**7), "large": (4096, 10**6, 10**8)}
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def generate(name: str, threads: int, contexts: int, records: int) -> Any:
    generator = f"{os.environ['TVIEW_BUILD']}/tests/generate"
    sizes = map(str, (threads, contexts, records))
    return json.loads(output(generator, os.path.abspath(name), *sizes))


def read_index(database: str) -> dict[str, tuple[int, int]]:
    """Each column's rows and bytes, its part of the index included, as docs/formats.md has it."""
    def varint() -> int:
        byte = data.read_byte()
        return byte if byte < 128 else byte - 128 + (varint() << 7)

    with open(f"{database}/columns.bin", "rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    data.seek(struct.unpack("<Q", data[-24:-16])[0])
    columns = {}
    for _ in range(varint()):
        name = data.read(data.find(b"\0") + 1 - data.tell())[:-1].decode()
        _, rows, chunks = varint(), varint(), varint()
        entries = struct.iter_unpack("<24xI4x", data.read(32 * chunks))
        columns[name] = rows, sum(size + 32 for size, in entries)
    return columns


def record_bytes(database: str) -> float:
    columns = read_index(database)
    return sum(size for name, (_, size) in columns.items()
               if name.startswith(("trace.", "symbols.", "coarse."))) / columns["trace.blocks"][0]


class Viewer:
    """On a terminal of 200x50. Keys are followed by Ctrl-L, so that the end of a frame shows."""

    def __init__(self, database: str) -> None:
        self.terminal, theirs = os.openpty()
        self.process = subprocess.Popen(
            ["tview", "--no-settings", "--pane=top-down", database], stdin=theirs, stdout=theirs,
            env={**os.environ, "TERM": "xterm-256color", "LINES": "50", "COLUMNS": "200"})
        os.close(theirs)
        self.await_frame()

    def await_frame(self) -> None:
        self.screen = b""
        while b"quit" not in self.screen.partition(b"\x1b[2J")[2]:
            self.screen += os.read(self.terminal, 1 << 20)

    def press(self, keys: str, pause: float = 0.005) -> float:
        """The milliseconds until the screen is painted."""
        time.sleep(pause)
        while select.select([self.terminal], [], [], 0)[0]:
            os.read(self.terminal, 1 << 20)
        start = time.perf_counter()
        os.write(self.terminal, f"{keys}\f".encode())
        self.await_frame()
        return 1000 * (time.perf_counter() - start)

    def quit(self) -> float:
        """Its peak memory in MiB."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        os.write(self.terminal, b"q")
        self.process.wait()
        os.close(self.terminal)
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def first_time(database: str, keys: str, before: str = "") -> float:
    """In milliseconds, right after the start; the median of three viewers."""
    def trial() -> float:
        viewer = Viewer(database)
        viewer.press(before, 0)
        elapsed = viewer.press(keys, 0)
        viewer.quit()
        return elapsed

    return medians(3, trial)[0]


def browse(database: str, duration: float) -> None:
    generator, viewer, times = random.Random(1), Viewer(database), {}
    panes = {"top-down": "jjjjkkklllhhHHsg", "bottom-up": "jjjjkklllhHs",
             "flat": "jjjjkkklllhhHsg", "timeline": "++++---<>><jkhlzZ0"}
    for number, (name, keys) in enumerate(panes.items(), 1):
        viewer.press(str(number))
        times[name] = [viewer.press(generator.choice(keys)) for _ in range(500)]
    slowest = {name: statistics.quantiles(each, n=100)[98] for name, each in times.items()}
    show("key to painted screen, the slowest pane's 99th percentile, ms", max(slowest.values()), 30,
         ", ".join(f"{name} {slowest[name]:.1f} (median {statistics.median(each):.1f})"
                   for name, each in times.items()))
    viewer.press("1")
    ranges = {}
    for share in (0.01, 0.25, 0.49, 0.8):
        start = duration * (0.9 - share) / 2
        ranges[share] = viewer.press(f"t\x15{start:.3f}:{start + duration * share:.3f}\r")
    show("profile of a time range, ms", max(ranges.values()), 1000,
         ", ".join(f"{share:.0%} of the run {time:.0f}" for share, time in ranges.items()))
    show("the viewer's peak memory after all that, MiB", viewer.quit(), 250, "")


def view(database: str, duration: float) -> None:
    generate("tiny", *SIZES["tiny"])
    usage("db", "build", "-o", "tiny.db", "tiny")
    huge, tiny = medians(41, lambda: first_screen(database), lambda: first_screen("tiny.db"))
    show("first screen, ms", 1000 * huge, 100, f"a tiny database's takes {1000 * tiny:.1f} ms")
    show("first screen / a tiny database's", huge / tiny, 2, "")
    openings = {"bottom-up": first_time(database, "2"), "flat": first_time(database, "3"),
                "plot": first_time(database, "p", before="gj")}
    show("first opening, ms", max(openings.values()), 300,
         ", ".join(f"{name} {time:.0f}" for name, time in openings.items())
         + f"; the timeline {first_time(database, '4'):.0f}")
    browse(database, duration)


def large() -> None:
    truth = {name: generate(name, *SIZES[name]) for name in ("small", "large")}
    builds: dict[tuple[str, int], list[tuple[float, float, float]]] = {}
    for _ in range(3):
        for name, jobs in (("small", 2), ("large", 1), ("large", 2)):
            os.sync()
            builds.setdefault((name, jobs), []).append(
                usage("db", "build", f"-j{jobs}", "-o", f"{name}.db", name))
    small, alone, both = (sorted(results)[1] for results in builds.values())
    columns = read_index("large.db")
    show("db build -j2, s", both[0], 60,
         f"{columns['contexts.size'][0]:,} contexts, {columns['by_thread.amount'][0]:,} values, "
         f"{truth['large']['sampled_contexts'] // SIZES['large'][0]:,} sampled contexts a thread, "
         f"{Path('large.db/columns.bin').stat().st_size / 1e6:.0f} MB")
    show("its peak memory, MiB", both[2], 1024, f"-j1 {alone[2]:.0f}; small {small[2]:.0f}")
    show("-j1 / -j2", alone[0] / both[0], 1.7, f"-j1 takes {alone[0]:.1f} s", at_least=True)
    show("time, large / small", both[0] / small[0], 11, f"small takes {small[0]:.2f} s")
    generate("long", SIZES["small"][0], SIZES["small"][1], 4 * SIZES["small"][2])
    show("peak memory, small with four times the samples / small",
         usage("db", "build", "-j2", "-o", "long.db", "long")[2] / small[2], 1.5, "")
    bits = 8 * record_bytes("large.db")
    show("trace size / entropy", bits / truth["large"]["entropy_bits"], 1.25,
         f"{bits:.2f} bits a record against {truth['large']['entropy_bits']}")
    view("large.db", SIZES["large"][2] / SIZES["large"][0] / 1000)


def trace() -> None:
    sizes = {}
    launchers: dict[str, list[str]] = {"serial": [], "2 ranks": [*MPIRUN, "-n", "2"]}
    for name, launcher in launchers.items():
        output(*launcher, *MEASURE, "-t", *lammps(2000))
        usage("db", "build")
        sizes[name] = record_bytes("database")
    show("bytes a trace record, LAMMPS", max(sizes.values()), 1.5,
         ", ".join(f"{name} {size:.2f}" for name, size in sizes.items()))


def real() -> None:
    program = compiled("tests/programs/many_paths.c")
    output(*MEASURE, "-t", "-e", "usertime@5000", program, "256", "30")
    wall, _, memory = usage("db", "build")
    summary = json.loads(output("db", "info", "--format=json"))
    calls = output("db", "export", "folded").count("\n")
    show("db build of 256 real threads, s", wall, 60,
         f"{memory:.0f} MiB; {calls:,} call paths, {summary['contexts']:,} contexts, "
         f"{summary['samples']:,} samples, "
         f"{Path('database/columns.bin').stat().st_size / 1e6:.2f} MB")
    view("database", 10)


def ranks() -> None:
    """With few cores only the work can be measured, and not the time."""
    generate("large", *SIZES["large"])
    for count in (1, 2, 4, 8, 16, 32):
        used = [[float(word) for word in line.split()] for line in output(
            *MPIRUN, "-n", str(count), sys.executable, f"{ROOT}/tests/bench/tools.py",
            "db", "build", "-j1", "large").splitlines()]
        work, memory = ([rank[i] for rank in used] for i in (1, 2))
        print(f"{count} ranks: CPU time {statistics.median(work):.1f} s a rank, "
              f"at most {max(work):.1f}; memory {statistics.median(memory):.0f} MiB, "
              f"at most {max(memory):.0f}", flush=True)
