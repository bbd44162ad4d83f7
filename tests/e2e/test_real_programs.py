"""Scripts, build tools, interpreters and applications, measured as people run them."""

import collections
import itertools
import os
import re
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness import PROGRAMS, cost, info, mpirun, need, own_costs, program, report, run, unavailable


def measure_beside_bare(*command, event="usertime", **options):
    """Measures a command, which must print and end as it does bare, and builds `database`."""
    bare = run(*command, **options)
    measured = run("measure", "-q", "-t", "-e", event, *command, **options)
    assert (measured.stdout, measured.stderr) == (bare.stdout, bare.stderr)
    run("db", "build")


def logs():
    return list(Path("measurements").rglob("*.log"))


def programs():
    """The name of each process image in the database."""
    return sorted(name for _, name in {(row["pid"], row["program"]) for row in report("threads")})


def assert_complete_stacks():
    summary = info()
    assert summary["partial_stacks"] < 0.01 * summary["samples"]


SCRIPT = r"""#!/bin/bash
set -euo pipefail
trap 'echo leaving' EXIT
trap 'echo signalled' USR1
for ((i = 0, sum = 0; i < 30000; i++)); do sum=$(((sum + i * i) % 9973)); done
echo "sum $sum"
"$1" first:0.1 &
words=$(printf '%s\n' pear apple fig | sort | tr a-z A-Z | head -n 2)
wait $!
kill -USR1 $$
read -r -t 0.05 line < <(sleep 0.1) || echo "no line"
wait $!
("$1" second:0.1 exit:3) || echo "status $?"
cat <<<"$words" >&2
exit 5
"""


@pytest.mark.parametrize("event", ["usertime", "walltime"])
def test_bash_script(event):
    need("bash")
    Path("job").write_text(SCRIPT)
    os.chmod("job", 0o755)
    measure_beside_bare("./job", program("phases.c"), event=event, status=5)
    functions = report("functions")
    assert [cost(functions, "first"), cost(functions, "second")] == approx([0.1, 0.1], abs=0.015)
    assert cost(functions, "execute_command") > 0
    assert programs().count("phases") == 2


@pytest.mark.parametrize("event", ["usertime@10", "walltime@10"])
def test_helpers_without_samples_leave_no_files_and_no_rows(event):
    """At this rate a sample takes 0.1 s of CPU time, which no helper comes near."""
    script = 'for i in $(seq 20); do /bin/true; : "$(echo | cat)"; (:); done; "$0" first:0.35; :'
    run("measure", "-q", "-e", event, "sh", "-c", script, program("phases.c"))
    run("db", "build")
    if event.startswith("usertime"):
        assert len(logs()) <= 2  # the launched program's is kept in any case
        assert set(programs()) - {"sh", "<not measured>"} == {"phases"}  # one row for their sum
        assert len(report("threads")) == len(set(programs()))
    assert "true" not in programs()
    assert not [log for log in logs() if log.stat().st_size == 0]
    assert not [note for note in info()["notes"] if "killed" in note]


MAKEFILE = """\
all: first.done second.done recursive.done split.o phases.o
\t@cat first.done second.done; cksum split.o phases.o; rm *.done *.o
first.done second.done: %.done:
\t@$(PHASES) $*:0.1 && echo $* >$@
recursive.done:
\t@$(MAKE) --no-print-directory inner && touch $@
inner:
\t@$(PHASES) thread:0.1
%.o: $(SOURCES)/%.c
\t@gcc -O2 -c $< -o $@
"""


def test_parallel_make():
    need("make", "gcc")
    Path("Makefile").write_text(MAKEFILE)
    measure_beside_bare("make", "-j4", f"PHASES={program('phases.c')}", f"SOURCES={PROGRAMS}",
                        env={"MAKEFLAGS": "", "MAKELEVEL": "0"})
    functions = report("functions")
    for name in ("first", "second", "in_thread"):
        assert cost(functions, name) == approx(0.1, abs=0.015)
    assert programs().count("cc1") == 2 and programs().count("phases") == 3
    assert not [note for note in info()["notes"] if "killed" in note]


@pytest.mark.parametrize("event", ["usertime", "walltime"])
def test_python_with_threads_subprocesses_and_pools(event):
    measure_beside_bare(sys.executable, PROGRAMS / "real/workers.py", event=event)
    tasks = 7
    assert cost(report("functions"), "deflate") == approx(tasks * 0.1, rel=0.15)
    busy = [row for row in report("threads") if float(row["cpu time"]) > 0.09]
    assert len({row["pid"] for row in busy}) >= 4
    assert_complete_stacks()


@pytest.mark.parametrize("flags", [[], ["-fopenmp"]], ids=["serial", "openmp"])
def test_fortran(flags):
    binary = program("real/relax.f90", "-fno-inline", *flags)
    measure_beside_bare(binary, env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    hottest = report("functions")[0]
    assert "relax" in hottest["name"] and hottest["file"].endswith("relax.f90")
    assert len(report("threads")) == (2 if flags else 1)
    assert_complete_stacks()


TOPOLOGY = """\
[ defaults ]
1 2
[ atomtypes ]
AR 39.948 0 A 0.34 0.996
[ moleculetype ]
Argon 0
[ atoms ]
1 AR 1 AR AR 1 0
[ system ]
argon
[ molecules ]
Argon 1000
"""
PARAMETERS = """\
nsteps = 1500
dt = 0.005
nstlist = 20
rvdw = 1.2
rcoulomb = 1.2
gen-vel = yes
gen-temp = 90
gen-seed = 1
"""


def prepare_argon():
    need("gmx")
    atoms = [f"{n:5}AR      AR{n:5}" + "".join(f"{0.36 * each:8.3f}" for each in place)
             for n, place in enumerate(itertools.product(range(10), repeat=3), 1)]
    Path("conf.gro").write_text("\n".join(["argon", "1000", *atoms, "3.6 3.6 3.6", ""]))
    Path("topol.top").write_text(TOPOLOGY)
    Path("grompp.mdp").write_text(PARAMETERS)
    run("gmx", "grompp")


def test_gromacs():
    prepare_argon()
    command = "gmx mdrun -reprod -ntmpi 1 -ntomp 2 -pin off -nb cpu -nobackup -c".split()
    threads = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    run(*command, "bare.gro", env=threads)
    errors = run("measure", "-q", "-t", *command, "measured.gro", env=threads).stderr
    assert "measure:" not in errors
    assert Path("measured.gro").read_text() == Path("bare.gro").read_text()
    run("db", "build")
    functions = report("functions")
    assert functions[0]["module"].startswith("libgromacs")
    assert [row for row in functions if re.search(r"\bdo_force\b", row["name"])]
    assert len(report("threads")) >= 2
    assert_complete_stacks()


@pytest.mark.parametrize("ranks", [0, 2], ids=["alone", "with mpip"])
def test_gromacs_threads_make_one_tree(ranks):
    prepare_argon()
    launch = [*mpirun(ranks), "measure", "-e", "mpip"] if ranks else ["measure"]
    command = ["gmx_mpi", "mdrun"] if ranks else ["gmx", "mdrun", "-ntmpi", "1"]
    run(*launch, "-e", "omptp", "-e", "usertime", *command,
        *"-ntomp 2 -pin off -nb cpu -nsteps 4000".split(),
        env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    run("db", "build")
    assert info()["notes"] == [] and sum(int(row["calls"]) for row in report("omp")) > 4000
    assert {row["member"] for row in report("omp-threads")} == {"0", "1"}
    for metric in ["cpu time", "OpenMP work", "OpenMP idle"] + ["MPI time"] * bool(ranks):
        costs = own_costs(metric)
        mains = collections.Counter()
        for path, time in costs.items():
            mains[path[:4]] += time
        ((start, most),) = mains.most_common(1)
        assert start[2] == "__libc_start_call_main" and re.match(r"main|gmx(_mpi)?\+", start[3])
        assert not [path for path in costs if path[:4] != start and "region at" in str(path)]
        assert most / sum(costs.values()) > (0.9 if metric == "cpu time" else 0.999)
    assert len(report("mpi-ranks")) == ranks if ranks else "gomp" not in str(report("modules"))


@pytest.mark.parametrize("prefix", ["env GREETING=hello", "taskset -c CPU", "numactl -C CPU",
                                    "env nice taskset -c CPU"])
@pytest.mark.parametrize("inside", [True, False], ids=["under measure", "around measure"])
def test_started_through_another_command(prefix, inside):
    prefix = prefix.replace("CPU", str(min(os.sched_getaffinity(0)))).split()
    need(prefix[0])
    if run(*prefix, "true", status=None).returncode:
        unavailable(f"{prefix[0]} does not work here")
    script = 'echo "$GREETING"; grep Cpus_allowed_list /proc/self/status; exec "$0" "$@"'
    command = ["sh", "-c", script, program("phases.c")]
    measure = ["measure", "-q", "-e", "usertime@50"]
    launch = measure + prefix if inside else prefix + measure
    bare = run(*prefix, *command, "exit:4", status=4)
    measured = run(*launch, *command, "first:0.2", "exit:4", status=4)
    assert (measured.stdout, measured.stderr) == (bare.stdout, bare.stderr)
    run("db", "build")
    # A tick that meets the kernel is dropped, and at this rate each is a tenth of the time.
    first, rest = (cost(report("functions"), name) for name in ("first", "<not sampled>"))
    assert first + rest == approx(0.2, abs=0.03) and first > rest
    assert programs() == ["phases"] and len(logs()) == 1
