"""Builds and launches the MPI programs, and reads what they say that they did."""

import collections
from pathlib import Path

import pytest

from harness import mpirun, program, report, run

LAUNCHERS = {"openmpi": "mpirun.openmpi", "mpich": "mpiexec.hydra"}
both_libraries = pytest.mark.parametrize("library", LAUNCHERS)


def mpi_program(source, library, *flags):
    compiler = "mpif90" if source.endswith(".F90") else "mpicc"
    return program(f"mpi/{source}", *flags, compiler=f"{compiler}.{library}")


def launch(library, ranks, *command, **options):
    return run(*mpirun(ranks, LAUNCHERS[library]), *command, **options)


def measure_job(library, ranks, event, *command, **options):
    """Measures a job and builds `database`."""
    events = [word for name in event.split() for word in ("-e", name)]
    result = launch(library, ranks, "measure", "-q", *events, *command, **options)
    run("db", "build", cwd=options.get("cwd"))
    return result


def truth(kind):
    """The words of each line of that kind, from all ranks."""
    lines = (line.split() for path in Path().glob("truth.*") for line in path.open())
    return [words[1:] for words in lines if words[0] == kind]


def add_up(items):
    """For each key, the sums of its tuples."""
    sums = collections.defaultdict(list)
    for key, numbers in items:
        sums[key].append([int(number) for number in numbers])
    return {key: tuple(map(sum, zip(*lists))) for key, lists in sums.items()}


def true_calls():
    return add_up(((call, line, rank), (1, *sizes)) for call, line, rank, *sizes in truth("call"))


def reported_calls(*options):
    return add_up(((row["call"], row["line"], row["rank"]),
                   (row["calls"], row["bytes"], row["received"]))
                  for row in report("mpi-site-ranks", *options))


def true_pairs():
    return add_up(((int(source), int(to)), (1, size)) for source, to, size in truth("message"))


def reported_pairs(*options):
    return add_up(((int(row["source"]), int(row["destination"])), (row["messages"], row["bytes"]))
                  for row in report("mpi-pairs", *options))


def by_function(*options):
    """The calls and bytes of each MPI function."""
    return add_up((row["call"], (row["calls"], row["bytes"]))
                  for row in report("mpi-sites", *options))
