"""The MPI collectors count what programs with known traffic do."""

import collections
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from harness import BUILD, ROOT, cost, info, marked_line, mpirun, paths, program, report, run
from mpi_jobs import (LAUNCHERS, add_up, both_libraries, by_function, launch, measure_job,
                      mpi_program, reported_calls, reported_pairs, true_calls, true_pairs)

WHOLE_RUN = ("--time", "0:1000")


def exchanged(count):
    """What lives.c has after so many exchanges."""
    return {"MPI_Irecv": (2 * count, 0), "MPI_Isend": (2 * count, 200 * count),
            "MPI_Waitall": (2 * count, 200 * count)}


@both_libraries
@pytest.mark.parametrize("event", ["mpip:depth=1", "mpi", "mpit"])
def test_messages_are_exact(library, event):
    measure_job(library, 4, event, mpi_program("messages.c", library))
    assert reported_calls() == true_calls()
    assert reported_pairs() == true_pairs()
    if event != "mpip:depth=1":
        assert reported_calls(*WHOLE_RUN) == true_calls()
    if event == "mpit":
        assert report("mpi-pairs", *WHOLE_RUN) == report("mpi-pairs")
    assert {Path(row["file"]).name for row in report("mpi-sites")} == {"messages.c"}
    totals = {metric["name"]: Decimal(str(metric["total"])) for metric in info()["metrics"]}
    assert totals["MPI calls"] == sum(calls for calls, _, _ in true_calls().values())
    assert totals["MPI bytes"] == sum(size for _, size, _ in true_calls().values())
    assert totals["MPI time"] == sum(Decimal(row["mpi_s"]) for row in report("mpi-ranks"))
    run("db", "check")


@both_libraries
@pytest.mark.parametrize("event", ["mpip", "mpit"])
def test_collectives_are_exact(library, event):
    measure_job(library, 4, event, mpi_program("collectives.c", library))
    assert reported_calls() == true_calls()
    assert reported_pairs() == {}


@both_libraries
@pytest.mark.parametrize("binding", [1, 2, 3], ids=["mpif.h", "mpi", "mpi_f08"])
def test_fortran_counts_each_call_once(library, binding):
    measure_job(library, 2, "mpit", mpi_program("ring.F90", library, f"-DBINDING={binding}"))
    assert by_function() == {
        "MPI_Comm_split": (2, 0), "MPI_Irecv": (10, 0), "MPI_Isend": (10, 760),
        "MPI_Waitall": (10, 760), "MPI_Allgather": (2, 8), "MPI_Comm_free": (2, 0)}
    assert reported_pairs() == {(0, 1): (5, 360), (1, 0): (5, 400)}
    source = (ROOT / "tests/programs/mpi/ring.F90").read_text().splitlines()
    for row in report("mpi-sites"):
        if row["call"] != "MPI_Comm_free":  # to which gfortran 12 gives the program's first line
            assert f"call {row['call']}(" in source[int(row["line"]) - 1]
    wait = report("mpi-waits")[0]
    assert (wait["call"], wait["rank"], wait["late_rank"]) == ("MPI_Allgather", "0", "1")
    assert float(wait["time_s"]) > 0.15


def test_a_depth_of_one_reaches_past_fortrans_bindings():
    measure_job("mpich", 2, "mpip:depth=1", mpi_program("ring.F90", "mpich", "-DBINDING=2"))
    source = (ROOT / "tests/programs/mpi/ring.F90").read_text().splitlines()
    sites = [row for row in report("mpi-sites") if row["call"] in ("MPI_Irecv", "MPI_Isend")]
    assert sum(int(row["calls"]) for row in sites) == 20
    assert all(f"call {row['call']}(" in source[int(row["line"]) - 1] for row in sites)


@both_libraries
def test_a_library_that_is_loaded_late(library):
    solver = mpi_program("lives.c", library, "-shared", "-fPIC")
    measure_job(library, 2, "mpip", program("mpi/late.c"), solver)
    assert by_function() == exchanged(11)
    (send,) = [row for row in report("mpi-sites") if row["call"] == "MPI_Isend"]
    assert (Path(send["file"]).name, int(send["line"]), send["function"]) == (
        "lives.c", marked_line("mpi/lives.c", "send"), "exchange")


@both_libraries
def test_threads_call_at_once(library):
    measure_job(library, 2, "mpit", mpi_program("lives.c", library), "threads")
    assert by_function() == exchanged(311)
    assert reported_pairs() == {(0, 1): (311, 31100), (1, 0): (311, 31100)}
    counts = collections.Counter(row["MPI calls"] for row in report("threads"))
    assert (counts["300"], counts["33"]) == (6, 2)


@both_libraries
@pytest.mark.parametrize("how, event", [("abort", "mpip"), ("kill", "mpit")])
def test_a_job_that_ends_early_keeps_its_calls(library, how, event):
    result = measure_job(library, 2, event, mpi_program("lives.c", library), how, status=None)
    assert result.returncode == 7 if how == "abort" else result.returncode != 0
    assert by_function().items() >= exchanged(10).items()
    (stuck,) = [row for row in report("mpi-site-ranks") if row["call"] == "MPI_Recv"]
    assert (stuck["rank"], int(stuck["line"])) == ("0", marked_line("mpi/lives.c", "stuck"))
    for row in report("mpi-ranks"):
        assert float(row["mpi_s"]) <= float(row["app_s"])
    assert info()["notes"]


def test_a_forked_child_counts_nothing_again():
    measure_job("mpich", 2, "mpit", mpi_program("lives.c", "mpich"), "fork")
    assert by_function() == exchanged(11)
    assert [row["rank"] for row in report("mpi-ranks")] == ["0", "1"]


def test_calls_and_samples_share_one_tree():
    measure_job("mpich", 2, "mpip usertime", mpi_program("lives.c", "mpich"), "threads")
    frames = [([name for name in path if not name.startswith("loop ")], row)
              for path, row in paths(report("top-down")) if row["name"] == "MPI_Isend"]
    assert add_up((tuple(path[-3:-1]), [row["MPI calls (I)"]]) for path, row in frames) == {
        ("main", "exchange"): (22,), ("in_thread", "exchange"): (600,)}
    functions = report("functions")
    assert cost(functions, "main") > 0 and cost(functions, "main", "MPI bytes") == 4400


def test_a_trace_brings_samples():
    measure_job("mpich", 2, "mpip", "-t", mpi_program("lives.c", "mpich"), "threads")
    assert info()["trace_records"] > 0


def test_a_depth_of_one_keeps_only_the_caller():
    measure_job("mpich", 2, "mpip:depth=1", mpi_program("lives.c", "mpich"))
    functions = report("functions")
    assert cost(functions, "exchange", "MPI calls") == 66
    assert cost(functions, "main", "MPI calls") == 0


@both_libraries
def test_only_some_ranks_are_measured(library):
    binary = mpi_program("messages.c", library)
    run(*mpirun(2, LAUNCHERS[library]), binary, ":", "-n", 2, "measure", "-q", "-e", "mpit", binary)
    run("db", "build")
    assert reported_calls() == {key: sums for key, sums in true_calls().items() if key[2] > "1"}
    pairs = reported_pairs()
    assert pairs[2, 3] == true_pairs()[2, 3] and (0, 1) not in pairs
    assert "not all ranks were measured" in run("db", "report", "mpi-waits").stderr


def test_sizes_and_the_spread_over_ranks_follow_from_the_calls():
    measure_job("mpich", 4, "mpip", mpi_program("messages.c", "mpich"))
    sizes = add_up(((row["size_from"], row["size_to"]), (row["messages"], row["bytes"]))
                   for row in report("mpi-sizes") if row["call"] == "MPI_Bsend")
    assert sizes == {("8", "15"): (3, 24), ("16", "31"): (6, 120), ("32", "63"): (3, 96)}
    each = report("mpi-site-ranks")
    for site in report("mpi-sites"):
        times = {row["rank"]: Decimal(row["time_s"]) for row in each
                 if (row["call"], row["line"]) == (site["call"], site["line"])}
        assert Decimal(site["time_s"]) == sum(times.values())
        assert Decimal(site["max_s"]) == times[site["max_at"]] == max(times.values())
        assert Decimal(site["min_s"]) == min(times.values())
    sent = [row for row in report("mpi-pair", "--pair", "1:2") if row["action"] != "receive"]
    assert (sum(int(row["messages"]) for row in sent),
            sum(int(row["bytes"]) for row in sent)) == true_pairs()[1, 2]
    assert "0 to 3" in run("db", "report", "mpi-pair", "--pair", "4:1", status=1).stderr


@both_libraries
def test_an_adapter_describes_a_library_as_its_header_does(library, tmp_path):
    """The adapter is what `configure --with-mpicc` builds. This one also proves that it is used."""
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, tmp_path / "installed" / folder)
    Path("used.c").write_text('__attribute__((constructor)) static void used(void) '
                              '{ __builtin_puts("adapter"); }')
    binary = mpi_program("messages.c", library)
    (soname,) = [word for word in run("objdump", "-p", binary).stdout.split() if "libmpi" in word]
    run(f"mpicc.{library}", "-shared", "-fPIC", "-iquote", ROOT, "used.c",
        ROOT / "measure/mpi/adapter.c", "-o", f"installed/lib/tview/abi-{soname}")
    result = launch(library, 4, "installed/bin/measure", "-q", "-e", "mpip", binary)
    assert result.stdout.count("adapter") == 4
    run("db", "build")
    assert reported_calls() == true_calls() and reported_pairs() == true_pairs()


@pytest.mark.parametrize("events, words", [
    (["mpip:depth=0"], "depth"), (["mpip:deep=1"], "depth"), (["mpip@100"], "rate"),
    (["mpip", "mpit"], "mpi")])
def test_wrong_events_are_refused(events, words):
    result = run("measure", *[f"--event={event}" for event in events], "true", status=125)
    assert words in result.stderr


def test_a_program_without_mpi_is_told_so():
    result = run("measure", "-e", "mpip", "-e", "usertime", "sh", "-c",
                 "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; echo unharmed")
    assert result.stdout == "unharmed\n" and "MPI" in result.stderr
    assert "no MPI data" in run("db", "report", "mpi-sites", "measurements", status=1).stderr
    assert "no MPI call" in run("measure", "-e", "mpip", "sh", "-c", "/bin/true; :").stderr
    assert "no MPI call" in run("db", "build", status=1).stderr


def test_totals_do_not_answer_for_a_time_range_or_for_waits():
    measure_job("mpich", 2, "mpip", mpi_program("lives.c", "mpich"))
    assert "-e mpit" in run("db", "report", "mpi-waits", status=1).stderr
    assert run("db", "report", "mpi-sites", "--time", "0:1", status=None).returncode
