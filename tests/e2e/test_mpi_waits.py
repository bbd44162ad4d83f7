"""Waits and times are those that the ranks saw on their own clocks, however the hosts' differ."""

import collections
from decimal import Decimal
from pathlib import Path

import pytest

from harness import cost, info, mpirun, program, report, run
from mpi_jobs import LAUNCHERS, both_libraries, measure_job, mpi_program, truth

Timed = collections.namedtuple("Timed", "call line entered left")
# By phase and waiting rank. The late rank is 1.
PLANTED = {("send", 0): "late sender", ("receive", 2): "late receiver", ("isend", 0): "late sender",
           ("allreduce", 0): "wait at collective", ("allreduce", 2): "wait at collective",
           ("bcast", 0): "wait at collective", ("bcast", 2): "wait at collective",
           ("scan", 2): "wait at collective"}
# A rank can lose its core between reading its clock and entering the call.
SLACK = 0.015
NS = Decimal("1e-9")


def timed_calls():
    return {(phase, int(rank)): Timed(call, line, float(entered), float(left))
            for phase, call, line, rank, entered, left in truth("timed")}


def check_waits(planted=PLANTED):
    timed = timed_calls()
    waits = {(row["line"], int(row["rank"])): row for row in report("mpi-waits")}
    for (phase, rank), kind in planted.items():
        own, late = timed[phase, rank], timed[phase, 1]
        row = waits[own.line, rank]
        assert (row["kind"], row["call"], row["late_rank"], row["running"], row["waits"]) == (
            kind, own.call, "1", f"before_{phase}", "1")
        assert float(row["time_s"]) == pytest.approx(late.entered - own.entered, abs=SLACK)
    assert not [phase for phase, rank in timed if rank == 1 and (timed[phase, 1].line, 1) in waits]


@both_libraries
def test_planted_waits_are_found(library):
    measure_job(library, 3, "mpit", mpi_program("waits.c", library))
    check_waits()
    assert not [note for note in info()["notes"] if "clocks" in note]
    spent = {(row["line"], row["rank"]): Decimal(row["time_s"]) for row in report("mpi-site-ranks")}
    for row in report("mpi-waits"):
        assert Decimal(row["time_s"]) <= spent[row["line"], row["rank"]]
    for (_, rank), own in timed_calls().items():
        assert own.left - own.entered - SLACK < spent[own.line, str(rank)] <= own.left - own.entered


def test_a_collective_waits_only_for_the_ranks_that_it_needs():
    measure_job("mpich", 3, "mpit", mpi_program("waits.c", "mpich"), "staggered")
    timed = timed_calls()
    waits = {(row["call"], row["kind"], row["late_rank"]): row
             for row in report("mpi-waits", "--rank", 0) if row["call"] != "MPI_Barrier"
             and float(row["time_s"]) > SLACK and row["call"] != "MPI_Comm_split"}

    def gap(phase, rank):
        return pytest.approx(timed[phase, rank].entered - timed[phase, rank - 1].entered, abs=SLACK)

    assert {key: float(row["time_s"]) for key, row in waits.items()} == {
        ("MPI_Gather", "wait at collective", "1"): gap("gather", 1),
        ("MPI_Gather", "late contributor", "2"): gap("gather", 2),
        ("MPI_Alltoallv", "wait at collective", "1"): gap("sparse", 1)}
    assert {row["running"] for row in waits.values()} == {"<not running>"}


@both_libraries
def test_the_longest_wait_of_a_call_counts_and_a_tie_is_the_senders(library):
    measure_job(library, 3, "mpit", mpi_program("waits.c", library), "exchanges")
    timed = timed_calls()
    waits = {(row["call"], row["rank"]): row for row in report("mpi-waits")}
    ring, swap = waits["MPI_Sendrecv", "1"], waits["MPI_Waitall", "0"]
    assert (ring["kind"], ring["late_rank"]) == ("late receiver", "2")
    assert float(ring["time_s"]) == pytest.approx(
        timed["ring", 2].entered - timed["ring", 1].entered, abs=SLACK)
    assert (swap["kind"], swap["late_rank"]) == ("late sender", "1")


@pytest.mark.parametrize("how", ["abort", "kill"])
def test_a_call_that_never_returned_names_its_peer(how):
    measure_job("mpich", 2, "mpit", mpi_program("lives.c", "mpich"), how, status=None)
    (row,) = [row for row in report("mpi-waits") if row["kind"] == "never returned"]
    assert (row["call"], row["rank"], row["late_rank"]) == ("MPI_Recv", "0", "1")
    for options in ((), ("--time", "0:1000")):
        assert [(site["calls"], site["time_s"]) for site in report("mpi-sites", *options)
                if site["call"] == "MPI_Recv"] == [("1", row["time_s"])]
    assert cost(report("functions"), "MPI_Recv", "MPI calls") == 1


def launch_with_skews(library, *skews):
    """Each rank's clock is ahead by so many seconds; with None, it is not measured."""
    binary, skew = mpi_program("waits.c", library), program("mpi/skew.c", "-shared", "-fPIC")
    command = mpirun(1, LAUNCHERS[library])[:-2]
    for seconds in skews:
        measured = seconds is not None and [
            "env", f"LD_PRELOAD={skew}", f"SKEW_NS={int(seconds * 1e9)}",
            "ASAN_OPTIONS=verify_asan_link_order=0", "measure", "-q", "-e", "mpit"]
        command += ["-n", 1, *(measured or []), binary, ":"]
    run(*command[:-1])
    run("db", "build")


@both_libraries
def test_skewed_clocks_are_aligned(library):
    launch_with_skews(library, 0, 3600, -47.5)
    check_waits()
    assert [note for note in info()["notes"] if "were aligned" in note]
    assert max(float(row["end_s"]) for row in report("table", "--table", "mpi-spans")) < 30


def test_clocks_are_aligned_when_only_some_ranks_are_measured():
    launch_with_skews("openmpi", 0, -500, None)
    check_waits({key: kind for key, kind in PLANTED.items() if key[1] == 0})


def move_rank_1_to_another_host(ahead_ns):
    (pid,) = {row["pid"] for row in report("threads", "--rank", 1)}
    for log in Path("measurements").rglob(f"*{pid}*.log"):
        data = bytearray(log.read_bytes())
        data[240:244] = b"far\0"
        data[16:24] = (int.from_bytes(data[16:24], "little") + ahead_ns).to_bytes(8, "little")
        log.write_bytes(data)
    run("db", "build")
    assert len({row["host"] for row in report("threads")}) == 2


def test_a_buffered_send_to_another_host_does_not_take_the_blame():
    measure_job("mpich", 3, "mpit", mpi_program("waits.c", "mpich"), "two")
    move_rank_1_to_another_host(0)
    assert [(row["kind"], row["late_rank"]) for row in report("mpi-waits")
            if row["call"] == "MPI_Waitall"] == [("late receiver", "2")]


def test_a_late_receiver_is_found_though_its_clock_is_a_little_ahead():
    measure_job("mpich", 2, "mpit", mpi_program("waits.c", "mpich"))
    move_rank_1_to_another_host(10**7)
    timed = timed_calls()
    assert {row["line"]: (row["kind"], float(row["time_s"])) for row in report("mpi-waits")} == {
        own.line: ("late receiver", pytest.approx(own.left - own.entered, abs=SLACK))
        for own in (timed["synchronous", 0], timed["large", 0])}


def test_a_buffered_send_waits_for_no_receiver():
    measure_job("mpich", 2, "mpit", mpi_program("waits.c", "mpich"), "buffered")
    assert [row["messages"] for row in report("mpi-pairs")] == ["1"]
    assert "late receiver" not in [row["kind"] for row in report("mpi-waits")]


def test_threads_do_not_move_clocks_that_agree():
    measure_job("mpich", 2, "mpit", mpi_program("lives.c", "mpich"), "threads")
    assert not [note for note in info()["notes"] if "clocks" in note]
    assert run("db", "report", "mpi-waits").stderr == ""


def test_time_ranges_add_up_and_agree_with_the_profile():
    measure_job("mpich", 3, "mpit", mpi_program("waits.c", "mpich"))
    (call,) = [row for row in report("table", "--table", "mpi-events")
               if row["call"] == "MPI_Ssend"]
    middle = f"{(Decimal(call['begin_s']) + Decimal(call['end_s'])) / 2:.6f}"

    def total(view, column, *options):
        return sum(Decimal(row[column]) for row in report(view, *options))

    for view, column in (("mpi-sites", "time_s"), ("mpi-sites", "calls"), ("mpi-pairs", "bytes"),
                         ("mpi-ranks", "app_s"), ("mpi-waits", "time_s"), ("mpi-pairs", "time_s")):
        parts = [total(view, column, "--time", span) for span in (f":{middle}", f"{middle}:")]
        assert all(parts) and sum(parts) == total(view, column), (view, column)
    before = ("--time", f":{middle}")
    assert cost(report("functions", *before), "main", "MPI time") == pytest.approx(
        float(total("mpi-ranks", "mpi_s", *before)), abs=1e-6)


def test_the_timeline_has_each_call_at_its_exact_times():
    measure_job("mpich", 3, "mpi", mpi_program("waits.c", "mpich"))
    (call,) = [row for row in report("table", "--table", "mpi-events", "--rank", 0)
               if row["call"] == "MPI_Recv"]
    shown = report("timeline", "--rank", 0, "--depth", 50,
                   "--time", f"{call['begin_s']}:{call['end_s']}")
    assert [(row["name"], row["time_s"]) for row in shown] == [("MPI_Recv", call["time_s"])]
    around = report("timeline", "--rank", 0, "--depth", 50, "--time",
                    f"{Decimal(call['begin_s']) - NS}:{Decimal(call['end_s']) + NS}")
    assert (around[0]["name"], around[0]["time_s"]) == ("MPI_Recv", call["time_s"])
