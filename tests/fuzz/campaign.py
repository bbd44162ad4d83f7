"""Runs fuzzers from their seeds. What they learn stays in build/fuzz/NAME.corpus."""

import argparse
import contextlib
import importlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(os.environ["TVIEW_BUILD"])
LIMITS = ["-rss_limit_mb=2048", "-malloc_limit_mb=1024", "-timeout=600"]


def write_seeds(name: str, scratch: Path) -> None:
    """Also writes a dictionary of the module's WORDS, if it has any."""
    module = importlib.import_module(name)
    for folder in ("work", "seeds"):
        (scratch / folder).mkdir(parents=True)
    with contextlib.chdir(scratch / "work"):
        for number, seed in enumerate(module.seeds()):
            (scratch / "seeds" / str(number)).write_bytes(seed)
    given = getattr(module, "WORDS", [b"0"])
    words = ("".join(f"\\x{byte:02x}" for byte in word) for word in given)
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in words))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(name: str, scratch: Path, options: argparse.Namespace) -> bool:
    """Whether nothing was found."""
    fuzzer = BUILD / "fuzz" / name
    corpus, log = fuzzer.with_suffix(".corpus"), fuzzer.with_suffix(".log")
    corpus.mkdir(exist_ok=True)
    command = [str(fuzzer), *LIMITS, f"-seed={options.seed}", f"-dict={scratch / 'words'}",
               f"-artifact_prefix={fuzzer}-", "-print_final_stats=1", "-close_fd_mask=3",
               f"-runs={options.runs}", str(corpus), str(scratch / "seeds")]
    used = 0.0
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        while process.poll() is None:
            used = cpu_seconds(process.pid)
            if used >= options.seconds and b"INITED" in log.read_bytes():
                process.send_signal(signal.SIGUSR1)
                process.wait()
            time.sleep(0.1)
    text = log.read_text(errors="replace")
    inputs, edges = (re.findall(pattern, text) for pattern in (r"units: (\d+)", r"cov: (\d+)"))
    if process.returncode or not inputs:
        print(f"{text[-6000:]}\n{name}: FAILED after {used:.0f} s; see {log}", flush=True)
        return False
    print(f"{name}: nothing found in {used:.0f} s of CPU time, {inputs[0]} inputs, "
          f"{edges[-1]} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each")
    parser.add_argument("--runs", type=int, default=-1, help="or this many inputs, if sooner")
    parser.add_argument("--seed", type=int, default=0, help="0 takes a new one each time")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("names", nargs="+")
    options = parser.parse_args()
    os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        os.environ["XDG_CACHE_HOME"] = os.environ["TMPDIR"] = folder
        results = []
        for name in options.names:
            write_seeds(name, Path(folder, name))
            results.append(pool.submit(fuzz, name, Path(folder, name), options))
        return 0 if all([result.result() for result in results]) else 1


if __name__ == "__main__":
    sys.exit(main())
