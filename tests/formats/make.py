"""
Makes one release's pinned files: `python3 make.py BUILD FOLDER`, as root, with Open MPI and CUDA's
headers. Run it only for a new format version, into a new folder; those that exist never change.

It works in namespaces of its own, so that the files have nothing of this machine. Modules other
than the programs get an id and a path that no machine has, so that all read the runs alike.
"""

import csv
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import xxhash

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
HOME = Path("/mnt/pinned")
CUDA = Path(os.environ.get("TVIEW_CUDA", "/usr/local/cuda"))
MPIRUN = "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 3".split()
MODULE = re.compile(rb"([0-9a-f]{40})\0([^\0]+)\0")
COLUMNS = 12  # of each report, the first so many are pinned
# The source, the options of measure, and the views that are pinned.
RUNS = {
    "profile": ("phases.c", "-e usertime -e walltime", ["top-down", "bottom-up", "flat", "loops"]),
    "trace": ("phases.c", "-t -e usertime -e hwcsamp:perf::PAGE-FAULTS -e sysmon",
              ["lines", "functions --time=0.02:0.06", "timeline", "tracks", "processes"]),
    "mpi": ("mpi/waits.c", "-e usertime@50 -e mpit",
            ["mpi-ranks", "mpi-sites", "mpi-pairs", "mpi-waits"]),
    "omp": ("omp/sleeps.c", "-t -e omptp", ["omp", "omp-threads", "omp-waits"]),
    "files": ("resources/files.c", "-t -e iot -e mem", ["io", "mem", "leaks"]),
    "locks": ("resources/locks.c", "-t -e pthreads", ["locks", "lock-calls"]),
    "gpu": ("cuda/work.c", "-t -e cuda", ["gpu", "gpu-idle"]),
    "killed": ("phases.c", "-t --pause-signal=USR1", ["top-down", "stacks"]),
}
OF_DATABASE = ["modules", "functions --rank=1", "top-down --time=0.02:0.06", "timeline", "tables",
               "mpi-ranks", "mpi-sites", "mpi-pairs", "mpi-waits", "omp", "io", "leaks", "locks",
               "gpu"]
# For the names of the columns: what views need, if the database alone is not enough.
NEEDS = {"table": "--table=mpi-events mpi", "mpi-pair": "--pair=0-2:0-2 mpi", "stacks": "killed",
         **dict.fromkeys(("butterfly", "source"), "--function=first database"),
         **dict.fromkeys(("top-down", "bottom-up", "flat", "functions", "loops", "lines", "modules",
                          "hot-path", "flame", "threads", "clusters"), "profile")}
WITHOUT_CSV = ("mpip", "assembly")  # the latter needs the binary
OTHERS = ["report functions --stats mpi", "report top-down --plot=ordered mpi",
          "report top-down --plot=histogram mpi", "diff profile trace",
          "diff --view=loops profile trace"]


def run(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout


def compile_program(source: str, output: str, *flags: str) -> None:
    compiler = "mpicc.openmpi" if source.startswith("mpi/") else "gcc"
    run(compiler, "-O2", "-g", "-pthread", "-fopenmp", "-Itview/include", f"-I{CUDA}/include",
        f"programs/{source}", "-o", output, "-Wl,--as-needed", *flags, "-ldl", "-lm")


def pause_and_kill(command: list[str]) -> None:
    with subprocess.Popen(command) as launcher:
        for seconds, number in ((0.1, signal.SIGUSR1), (0.1, signal.SIGUSR1), (3, signal.SIGKILL)):
            time.sleep(seconds)
            launcher.send_signal(number)


def measure(name: str, source: str, options: str) -> None:
    program = Path(source).stem
    compile_program(source, program, *["libcuda.so.1"] * (name == "gpu"))
    run("struct", "--no-cache", "-o", f"pinned/{program}.struct", program)
    phases = ["first:0.03", "sleep:0.02", "second:0.02", "thread:0.02"] * (program == "phases")
    command = ["measure", "-q", "-o", f"pinned/{name}", *options.split(), f"./{program}"]
    if name == "killed":
        pause_and_kill([*command, "first:0.3", "sleep:60"])
    else:
        run(*MPIRUN * (name == "mpi"), *command, *phases)


def rename(module: re.Match[bytes]) -> bytes:
    known, path = module[1], module[2]
    if re.fullmatch(re.escape(bytes(HOME)) + rb"/\w+", path):
        return module[0]
    other = hashlib.sha256(known).hexdigest().encode()[:len(known)]
    return other + b"\0" + re.sub(rb"^/(usr|lib)", b"/old", path) + b"\0"


def disown_stacks(stacks: Path) -> None:
    data = stacks.read_bytes()
    (size,) = struct.unpack_from("<Q", data, 8)
    content = MODULE.sub(rename, data[16:16 + size])
    stacks.write_bytes(struct.pack("<2Q", xxhash.xxh3_64_intdigest(content), size) + content)


def disown(log: Path) -> None:
    """Changes the ids and paths of other modules than the program, in place."""
    data = bytearray(log.read_bytes())
    for at in range(4096, len(data), 4096):
        magic, kind, _, _, size, is_sealed = struct.unpack_from("<4s5I", data, at)
        if (magic, kind) == (b"text", 1):
            content = MODULE.sub(rename, data[at + 32:at + 32 + size])
            data[at + 32:at + 32 + size] = content
            struct.pack_into("<Q", data, at + 24, is_sealed and xxhash.xxh3_64_intdigest(content))
    log.write_bytes(data)


def anonymous(item: tarfile.TarInfo) -> tarfile.TarInfo:
    item.uname = item.gname = ""
    item.mtime = 0
    return item


def pack(target: Path, *names: str) -> None:
    """Logs are mostly zeros."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as out:
        for name in names:
            out.add(name, filter=anonymous)
    target.write_bytes(gzip.compress(archive.getvalue(), mtime=0))


def expect(target: Path, name: str, views: list[str]) -> None:
    with (target / f"{name}.expected").open("w") as out:
        for view in ["threads", *views]:
            table = run("db", "report", *view.split(), "--format=csv", name).decode()
            out.write(f"== {view}\n")
            csv.writer(out, lineterminator="\n").writerows(
                row[:COLUMNS] for row in csv.reader(io.StringIO(table)))


def expect_names(target: Path) -> None:
    """All columns of every view, and all keys of `db info`, after the command that gives them."""
    listing = run("db", "report", "--help").decode().split("\n\n")[1]
    commands = [f"report {view} {NEEDS.get(view, 'database')}"
                for view in re.findall(r"^  (\S+)", listing, re.M) if view not in WITHOUT_CSV]
    names = {command: next(csv.reader(io.StringIO(
        run("db", *command.split(), "--format=csv").decode()))) for command in commands + OTHERS}
    names["info database"] = list(json.loads(run("db", "info", "database", "--format=json")))
    (target / "names.json").write_text("{\n" + ",\n".join(
        f"{json.dumps(command)}: {json.dumps(each)}" for command, each in names.items()) + "\n}\n")


def make(build: Path, target: Path) -> None:
    run("hostname", "node")
    run("mount", "-t", "tmpfs", "none", HOME.parent)
    for part in ("bin", "lib", "include"):
        shutil.copytree(build / part, HOME / "tview" / part)
    shutil.copytree(PROGRAMS, HOME / "programs")
    os.chdir(HOME)
    os.mkdir("pinned")
    os.environ.clear()
    os.environ.update(PATH=f"{HOME}/tview/bin:/usr/bin", HOME=str(HOME), LD_LIBRARY_PATH=str(HOME),
                      OMPI_MCA_oob_tcp_if_include="lo", OMPI_MCA_btl="self,vader")
    (cupti,) = {path.name for path in CUDA.rglob("libcupti.so.[0-9][0-9]")}
    for source, name, *more in (("driver", "libcuda.so.1"), ("cupti", cupti, "libcuda.so.1")):
        compile_program(f"cuda/{source}.c", name, "-shared", "-fPIC", f"-Wl,-soname,{name}", *more)
    for name, (source, options, _) in RUNS.items():
        measure(name, source, options)
    for path in HOME.glob("pinned/**/*.elf"):
        path.unlink()
    for path in HOME.glob("pinned/**/*.log"):
        disown(path)
    for path in HOME.glob("pinned/**/stacks"):
        disown_stacks(path)
    for path in HOME.iterdir():
        if path.is_file():
            path.unlink()
    shutil.rmtree("tview/lib")
    run("mount", "-t", "tmpfs", "none", "/usr/include")  # or the database would copy from it
    os.chdir("pinned")
    run("db", "build", "--no-cache", "-j2", "-o", "database", *list(RUNS)[1:-1])
    shutil.rmtree(HOME / "programs")
    shutil.copytree("database", target / "database")
    expect(target, "database", OF_DATABASE)
    for name, (_, _, views) in RUNS.items():
        expect(target, name, views)
    expect_names(target)
    pack(target / "measurements.tar.gz", *RUNS, *sorted(map(str, Path().glob("*.struct"))))


if __name__ == "__main__":
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--uts", "--mount", "--pid", "--fork", "--mount-proc",
                              sys.executable, *sys.argv])
    make(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
