"""
Measures programs here, and compares all that the native commands print about them with what those
of another architecture print under an emulator. scripts/cross-check runs this.

Usage: compare.py EMPTY-FOLDER NATIVE-BIN FOREIGN-BIN EMULATOR [ARGUMENT]...
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
SUBJECTS = {"butterfly": "--function=main", "source": "--function=main",
            "assembly": "--function=main", "mpi-pair": "--pair=0-2:0-2",
            "table": "--table=io-events"}
# Where arithmetic is most at stake.
VARIANTS = [
    ["functions", "--stats"], ["functions", "--plot=histogram"],
    ["functions", "--formula=a=sqrt($1)*$1+@1/3", "--formula=b=log($1)/0", "--sort=a"],
    ["bottom-up", "--filter=self:*a*", "--sort=name"],
]


def succeed(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def files_in(folder: str) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file()}


@dataclass
class Trial:
    native: Path
    foreign: Path
    emulator: list[str]
    count: int = 0
    differences: int = 0
    views_with_rows: set[str] = field(default_factory=set)

    def run(self, is_foreign: bool, name: str, *words: str) -> tuple[int, bytes, bytes]:
        start = [*self.emulator, str(self.foreign / name)] if is_foreign else [
            str(self.native / name)]
        result = subprocess.run([*start, *words], capture_output=True, timeout=600,
                                env={**os.environ, "XDG_CACHE_HOME": f"{Path.cwd()}/{is_foreign}"})
        return result.returncode, result.stdout, result.stderr

    def judge(self, is_same: bool, what: str) -> None:
        self.count += 1
        if not is_same:
            self.differences += 1
            print(f"differs: {what}", flush=True)

    def compare(self, *command: str) -> None:
        here, there = (self.run(is_foreign, *command) for is_foreign in (False, True))
        assert here[0] == 0, (command, here[2])
        self.judge(here == there, " ".join(command))

    def compare_written(self, folder: str, *command: str) -> None:
        """Leaves the native command's `folder` behind."""
        assert self.run(True, *command, "-o", folder)[0] == 0, command
        os.rename(folder, f"{folder}.foreign")
        assert self.run(False, *command, "-o", folder)[0] == 0, command
        self.judge(files_in(folder) == files_in(f"{folder}.foreign"), " ".join(command))

    def listed(self, command: str) -> list[str]:
        text = succeed(self.native / "db", command, "--help").split("\n\n")[1]
        return re.findall(r"^  ([a-z-]+)", text, re.MULTILINE)

    def compare_views(self, database: str) -> None:
        for view in self.listed("report"):
            command = ["db", "report", view, database, *SUBJECTS.get(view, "").split()]
            status, text, _ = self.run(False, *command, "--format=csv")
            if status == 0 and text.count(b"\n") > 1:
                self.views_with_rows.add(view)
                self.compare(*command, "--format=csv")
                self.compare(*command, "--format=json")
                self.compare(*command)
            elif self.run(False, *command)[0] == 0:
                self.views_with_rows.update({view} & {"mpip"})  # it is only text
                self.compare(*command)

    def compare_run(self, name: str) -> None:
        database = f"{name}.db"
        self.compare_written(database, "db", "build", "-j2", name)
        self.compare("db", "check", database)
        self.compare("db", "info", database)
        self.compare("db", "info", "--format=json", database)
        self.compare("tview", database)
        self.compare_views(database)
        lasted = json.loads(succeed(self.native / "db", "info", "--format=json", database))[
            "duration_s"]
        for variant in [*VARIANTS, ["top-down", f"--time={lasted / 4:.6f}:{lasted * 3 / 4:.6f}"]]:
            self.compare("db", "report", *variant, "--format=csv", database)
        for kind in self.listed("export"):
            if kind == "hpctoolkit":
                self.compare_written(f"{name}.hpc", "db", "export", kind, database)
                self.compare_written(f"{name}.hpc.db", "db", "build", "-j2", f"{name}.hpc")
            else:
                self.compare("db", "export", kind, database)


def measure_programs(native: Path) -> list[str]:
    """Returns the names of the runs, which are also those of their programs with `.exe`."""
    runs = []

    def measure(name: str, source: Path, events: str, *flags: str, compiler: str = "gcc",
                launcher: str = "", argument: str = "") -> None:
        succeed(compiler, "-O2", "-g", "-w", "-pthread", f"-I{native}/../include", source,
                "-o", f"{name}.exe", *flags, "-lm", "-ldl")
        status = subprocess.call([
            *launcher.split(), native / "measure", "-q", "-t", "-o", name,
            *(f"--event={event}" for event in events.split()), f"./{name}.exe", *argument.split()
        ], stdout=subprocess.DEVNULL)
        assert status == 0 or argument == "deadlock", name
        runs.append(name)

    measure("héat", ROOT / "examples/heat.c", "usertime sysmon")
    measure("files", PROGRAMS / "resources/files.c", "iot mem walltime")
    measure("locks", PROGRAMS / "resources/locks.c", "pthreads walltime")
    measure("hung", PROGRAMS / "resources/locks.c", "pthreads walltime", argument="deadlock")
    measure("regions", PROGRAMS / "omp/regions.c", "omptp usertime", "-fopenmp")
    if shutil.which("mpicc.mpich"):
        measure("waits", PROGRAMS / "mpi/waits.c", "mpit usertime", compiler="mpicc.mpich",
                launcher="mpiexec.hydra -iface lo -n 3")
    return runs


def main() -> int:
    trial = Trial(Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve(), sys.argv[4:])
    os.chdir(sys.argv[1])
    os.environ.update(LC_ALL="C.UTF-8", XDG_CONFIG_HOME=os.getcwd())
    runs = measure_programs(trial.native)
    for name in runs:
        trial.compare("struct", "--no-cache", "-o", "-", f"{name}.exe")
        trial.compare_run(name)
    if "TVIEW_DATABASES" in os.environ:  # HPCToolkit's, as for make check
        for given in sorted(Path(os.environ["TVIEW_DATABASES"]).glob("*/")):
            if given.is_dir():
                trial.compare_written(f"{given.name}.db", "db", "build", "-j2", str(given))
    for kind in ("text", "csv", "json"):
        trial.compare("db", "diff", f"--format={kind}", "locks.db", "files.db")
    untried = set(trial.listed("report")) - trial.views_with_rows
    print(f"{trial.differences} of {trial.count} outputs differ.",
          f"Views that had no rows: {', '.join(sorted(untried)) or 'none'}.")
    return 1 if trial.differences else 0


if __name__ == "__main__":
    sys.exit(main())
