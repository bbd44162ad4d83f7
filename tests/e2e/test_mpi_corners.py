"""Errors, threads and rare calls leave the program as it is, and the numbers right."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from harness import ROOT, info, marked_line, program, report, run
from mpi_jobs import (both_libraries, launch, measure_job, mpi_program, reported_calls,
                      reported_pairs, true_calls, true_pairs, truth)


def corner(library, name, event="mpit", **options):
    return measure_job(library, 2, event, mpi_program("corners.c", library), name, **options)


def longest_wait():
    row = report("mpi-waits")[0]
    assert float(row["time_s"]) > 0.2
    return row["kind"], int(row["line"]), row["rank"], row["late_rank"]


@pytest.mark.parametrize("library, name", [
    ("openmpi", "jump"), ("mpich", "jump"), ("mpich", "free"), ("mpich", "half"),
    ("mpich", "later")])
def test_counts_are_exact(library, name):
    corner(library, name)
    assert reported_calls() == true_calls()
    assert reported_pairs() == true_pairs()


@both_libraries
def test_requests_with_one_handle_are_told_apart(library):
    corner(library, "share")
    assert reported_calls() == true_calls()
    assert [row["tag"] for row in report("table", "--table", "mpi-events", "--rank", 0)
            if row["call"] == "MPI_Wait"] == ["1", "2"]


@both_libraries
def test_a_truncated_receive_takes_its_message(library):
    corner(library, "truncate")
    assert longest_wait() == ("late sender", marked_line("mpi/corners.c", "third"), "0", "1")


def test_persistent_collectives_may_start_in_any_order():
    corner("mpich", "crosswise")
    assert longest_wait() == (
        "wait at collective", marked_line("mpi/corners.c", "crosswise"), "0", "1")


def test_sent_has_only_what_leaves_for_other_ranks():
    corner("mpich", "directions")
    for options in ((), ("--time", "0:1000")):
        assert [(row["sent"], row["received"]) for row in report("mpi-ranks", *options)] == [
            ("4321", "4000"), ("4000", "4351")]


@both_libraries
def test_a_loop_that_polls_in_several_ways_writes_few_events(library):
    corner(library, "poll")
    ((rounds,),) = truth("rounds")
    events = report("table", "--table", "mpi-events", "--rank", 0)
    assert len(events) < 3 * int(rounds) / 20
    assert all(Decimal(a["end_s"]) <= Decimal(b["begin_s"]) for a, b in zip(events, events[1:]))
    assert all(Decimal(row["time_s"]) <= Decimal(row["end_s"]) - Decimal(row["begin_s"])
               for row in events)
    totals, in_range = ({row["call"]: (row["calls"], row["time_s"])
                         for row in report("mpi-sites", "--rank", 0, *options)}
                        for options in ((), ("--time", "0:1000")))
    assert totals == in_range
    assert {totals[f"MPI_{name}"][0] for name in ("Iprobe", "Request_get_status", "Test")} == {
        rounds}
    run("db", "check")


def pause_in_steps(steps, *words, ranks=1, **options):
    binary = mpi_program("pauses.c", "mpich", "-iquote", ROOT)
    measure_job("mpich", ranks, "mpi", "--pause-signal=USR2", binary, steps, *words, **options)
    for range_ in ((), ("--time", "0:1000")):
        for row in report("mpi-ranks", *range_):
            assert float(row["app_s"]) == pytest.approx(
                sum(float(time) for rank, time in truth("measured") if rank == row["rank"]),
                abs=0.03)


@pytest.mark.parametrize("steps", ["srssbps", "rspsrsb", "stssbts", "stststsbtststs"])
def test_application_time_starts_when_measuring_does(steps):
    pause_in_steps(steps, "paused", env={"MEASURE_PAUSED": "1"})


@pytest.mark.parametrize("steps", ["bspsrsb", "bsps", "bststsb", "bststststs", "bspstsb", "bspsx"])
def test_application_time_leaves_out_pauses_without_calls(steps):
    pause_in_steps(steps, status=None if "x" in steps else 0)


def test_a_pause_in_a_call_starts_when_that_returns():
    pause_in_steps("bwsb", ranks=2)
    assert all(float(row["mpi_s"]) <= float(row["app_s"]) for row in report("mpi-ranks"))


def test_hydra_gets_the_status_of_a_rank_that_leaves():
    binary = mpi_program("corners.c", "mpich")
    for _ in range(3):
        result = launch("mpich", 2, "-print-all-exitcodes", "measure", "-q", "-e", "mpip", binary,
                        "leave", status=None)
        assert re.search(r"Exit codes: .*,768\b", result.stdout + result.stderr), result


def test_one_rank_can_ask_for_a_report():
    corner("mpich", "report", "mpip")
    (path,) = Path().glob("corners.2.*.1.mpiP")
    assert re.findall(r"MPI Task Assignment *: (\d+)", path.read_text()) == ["1"]
    assert reported_calls() == true_calls()


@pytest.mark.parametrize("compiler, flags, found", [
    ("gcc", (), "0 0 0 0"), ("gcc", ("-Wl,-z,now",), "0 0 0 0"),
    ("mpicc.openmpi", ("-Wl,--no-as-needed",), "1 0 1 0"),
    ("mpicc.mpich", ("-Wl,--no-as-needed",), "1 1 1 1")])
def test_a_program_finds_only_the_functions_that_it_has(compiler, flags, found):
    binary = program("mpi/optional.c", *flags, compiler=compiler)
    assert run(binary).stdout.strip() == found
    assert run("measure", "-q", "-e", "mpip", binary).stdout.strip() == found


def test_sites_without_lines_stay_apart():
    binary = mpi_program("corners.c", "mpich", "-g0")
    measure_job("mpich", 2, "mpip", binary, "share")
    sends = [row for row in report("mpi-sites") if row["call"] == "MPI_Isend"]
    assert sorted(row["bytes"] for row in sends) == ["2", "4"]
    code = run("objdump", "-d", binary).stdout
    calls = re.findall(r"^ *(\w+):.*call.*<MPI_Isend@plt>", code, re.M)
    for row in sends:
        offset = int(row["file"].removeprefix("corners+"), 16)
        assert [call for call in calls if 0 <= offset - int(call, 16) < 5]
        assert row["file"] in run("db", "report", "mpip").stdout


def test_a_wrapper_script_draws_no_note():
    measure_job("mpich", 2, "mpip", "sh", "-c", f"exec {mpi_program('lives.c', 'mpich')}")
    assert info()["notes"] == []
