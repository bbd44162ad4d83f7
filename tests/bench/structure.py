"""struct on real binaries: its speed beside objdump's, and whether it survives all it finds."""

import filecmp
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import in_turns, output, show, usage

PATIENCE = 120  # seconds for one binary


def library(name: str) -> str:
    return os.path.normpath(output("cc", f"-print-file-name={name}").strip())


def compare(binary: str, ratio: float, mebibytes: int, their_loops: int) -> None:
    peaks = []

    def ours(jobs: int) -> float:
        Path(f"{jobs}.struct").unlink(missing_ok=True)
        wall, _, peak = usage("struct", "--no-cache", f"-j{jobs}", f"-o{jobs}.struct", binary)
        peaks.extend([peak] * (jobs == 1))
        return wall

    def objdump() -> float:
        start = time.perf_counter()
        subprocess.run(["objdump", "-d", binary], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    def two_at_once() -> float:
        start = time.perf_counter()
        for process in [subprocess.Popen(["struct", "--no-cache", "-j1", "-o/dev/null", binary],
                                         stderr=subprocess.DEVNULL) for _ in range(2)]:
            process.wait()
        return time.perf_counter() - start

    one, two, theirs, both = (statistics.median(times) for times in in_turns(
        15, lambda: ours(1), lambda: ours(2), objdump, two_at_once))
    if not filecmp.cmp("1.struct", "2.struct", shallow=False):
        sys.exit(f"{binary}: the output depends on the number of threads")
    name = Path(binary).name
    with open("1.struct", encoding="utf-8") as lines:
        loops = sum("<loop " in line for line in lines)
    show(f"struct / objdump -d, {name}", one / theirs, ratio, f"{one:.3f} s against {theirs:.3f} s")
    show(f"peak MiB, {name}", max(peaks), mebibytes,
         f"{loops} loops; hpcstruct finds {their_loops} ({loops / their_loops - 1:+.1%})")
    show(f"-j1 / -j2, {name}", one / two, 1.6,
         f"identical output; two separate processes gain {2 * one / both:.2f} here", at_least=True)


def structure() -> None:
    python = shutil.which("python3-dbg")
    if not python:
        sys.exit("this benchmark needs python3-dbg; run scripts/packages bench")
    compare(os.path.realpath(python), 0.5, 120, 3258)
    compare(library("libc.so.6"), 1.0, 100, 3817)
    compare(library("liblammps.so.0"), 0.25, 100, 15989)


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def verdict(path: Path) -> tuple[str, float]:
    start = time.perf_counter()
    try:
        result = subprocess.run(["struct", "--no-cache", "-j1", "-o/dev/null", str(path)],
                                capture_output=True, text=True, errors="replace", timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return "FAILED: hangs", PATIENCE
    if result.returncode not in (0, 1) or "Sanitizer" in result.stderr or (
            "runtime error" in result.stderr):
        kind = f"FAILED: status {result.returncode}"
    elif result.returncode:
        kind = "refused: " + result.stderr.split(f"{path}: ")[-1].splitlines()[0]
    else:
        kind = "described with a warning" if "warning:" in result.stderr else "described"
    return kind, time.perf_counter() - start


def sweep() -> None:
    paths = [path for top in ("/usr/bin", "/usr/lib") for folder, _, names in os.walk(top)
             for name in names if is_elf(path := Path(folder, name))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = dict(zip(paths, pool.map(verdict, paths)))
    failures = [f"{path}: {kind}" for path, (kind, _) in verdicts.items() if "FAILED" in kind]
    slowest = max(paths, key=lambda path: verdicts[path][1])
    counts = Counter(kind for kind, _ in verdicts.values())
    show(f"crashes and hangs on the {len(paths)} ELF files of /usr/bin and /usr/lib",
         len(failures), 0,
         "\n    ".join([*(f"{count} {kind}" for kind, count in counts.most_common()), *failures,
                        f"slowest: {slowest}, {verdicts[slowest][1]:.1f} s"]))
