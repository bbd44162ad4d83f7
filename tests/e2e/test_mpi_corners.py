"""Errors, threads and rare calls leave the program as it is, and the numbers right."""

import re
from pathlib import Path

import pytest

from harness import info, marked_line, program, report, run
from mpi_jobs import (both_libraries, launch, measure_job, mpi_program, reported_calls,
                      reported_pairs, true_calls, true_pairs)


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


@pytest.mark.parametrize("compiler, flags, truth", [
    ("gcc", (), "0 0 0 0"), ("gcc", ("-Wl,-z,now",), "0 0 0 0"),
    ("mpicc.openmpi", ("-Wl,--no-as-needed",), "1 0 1 0"),
    ("mpicc.mpich", ("-Wl,--no-as-needed",), "1 1 1 1")])
def test_a_program_finds_only_the_functions_that_it_has(compiler, flags, truth):
    binary = program("mpi/optional.c", *flags, compiler=compiler)
    assert run(binary).stdout.strip() == truth
    assert run("measure", "-q", "-e", "mpip", binary).stdout.strip() == truth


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
