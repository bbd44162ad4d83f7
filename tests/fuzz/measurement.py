"""Seeds for measurement.c: a brief run under each collector, without the files' padding."""

import os
import re
import shutil
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from seeds import PROGRAMS, output, pack

PAGE, HEADER, EXTENT, RECORD = 4096, 2720, 32, 192
WORDS = [b"\n--next file--\nE\x01\x01\x00", b"\n--next file--\nRtext", b"\x0a\x02\x00\x07",
         b"\xff" * 8, b"\xff" * 8 + b"\x3f", b"\xff" * 9 + b"\x01", b"\x03\x03\x01\x00\x12",
         b"\x03\x03\x01\x00\x14", b"\x03\x03\x01\x00\x0e", b"\x09\x01\x00", b"\xfe\x08"]
RUNS = ["-e usertime", "-t -e usertime", "-t -e walltime", "-t -e mem", "-e mem", "-t -e iot",
        "-t -e pthreads", "-e sysmon@100 --pause-signal=USR1", "-t -e omptp"]


def squeezed(data: bytes) -> bytes:
    return re.sub(rb"\xfe|\x00{9,255}", lambda found: bytes([0xfe, found[0].count(0)]), data)


def unfindable(definitions: bytes) -> bytes:
    """Analysing libc for each input would take all the time."""
    return re.sub(rb"\x00/[!-~]+\x00", lambda path: path[0].replace(b"/", b"_"), definitions)


def log_parts(log: bytes) -> Iterator[bytes]:
    yield b"H" + squeezed(log[:HEADER])
    at = PAGE
    while at + EXTENT <= len(log):
        magic, kind, stream, size, committed, sealed = struct.unpack_from("<4s5I", log, at)
        contents = log[at + EXTENT:at + EXTENT + committed]
        if magic == b"text" and contents:
            yield b"E" + bytes([kind, stream, sealed]) + (
                unfindable(contents) if kind == 1 else contents[:1024])
        at += size or PAGE


def parts(run: Path) -> Iterator[bytes]:
    logs = sorted(run.glob("*/*.log"))
    for log in logs:
        yield from log_parts(log.read_bytes())
    for path in sorted(logs[0].parent.iterdir()):
        data = path.read_bytes()
        if path.name == "monitor":  # a checksum of zero is filled in
            yield b"M" + squeezed(b"".join(data[at:at + RECORD - 8] + bytes(8)
                                           for at in range(0, len(data), RECORD)))
        elif path.name == "stacks":
            yield b"S" + unfindable(data[16:]).replace(logs[0].name.encode(), b"0.log")
        elif path.name in ("launch", "toggles"):
            yield path.name[0].upper().encode() + squeezed(data)


def measured(command: str) -> list[bytes]:
    shutil.rmtree("measurements", ignore_errors=True)
    subprocess.run(command.split(), stderr=subprocess.DEVNULL, timeout=120)
    (run,) = Path("measurements").iterdir()
    return list(parts(run))


def compile_brief(compiler: str, name: str, option: str) -> None:
    output(compiler, "-O2", "-g", "-pthread", f"-I{os.environ['TVIEW_BUILD']}/include", option,
           PROGRAMS / "brief.c", "-o", name, "-ldl")


def seeds() -> list[bytes]:
    compile_brief("gcc", "brief", "-fopenmp")
    runs = [measured(f"measure -q {options} ./brief") for options in RUNS]
    runs.append(measured("measure -q -t -e walltime@50 ./brief hang"))
    structure = b"X" + output("struct", "-o", "-", "brief")
    runs += [runs[0] + [structure], runs[RUNS.index("-t -e omptp")] + [structure]]
    if shutil.which("mpicc.mpich"):
        compile_brief("mpicc.mpich", "ranks", "-DWITH_MPI")
        runs.append(measured("mpiexec.hydra -iface lo -n 2 measure -q -e mpit ./ranks"))
    return [pack(*run) for run in runs]
