"""Where a report could give a plausible number that is wrong, on the released runs."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from forger import replace_columns
from format_reader import read_index
from harness import info, report, run
from pinned_files import unpack

RANGE = "--time=0:0.01"


@pytest.fixture(autouse=True)
def runs():
    unpack()


@pytest.mark.parametrize("view", ["top-down", "functions", "flat", "balance"])
def test_a_plot_without_a_row_is_of_the_totals(view):
    totals = [sum(Decimal(row["MPI time"]) for row in report("threads", f"--rank={rank}", "mpi"))
              for rank in range(3)]
    plot = json.loads(run("db", "report", view, "--plot=ordered", "--metric=MPI time",
                          "--format=json", "mpi").stdout, parse_float=Decimal)
    assert all(totals)
    assert plot == [{"rank": rank, "cost": cost} for rank, cost in enumerate(totals)]


def test_the_start_of_a_metrics_name_must_fit_only_one():
    message = run("db", "report", "functions", "--metric=bytes", "files", status=1).stderr
    assert "'bytes read', 'bytes written'" in message and "cpu time" not in message
    for command in (["report", "functions", "trace"], ["diff", "profile", "trace"]):
        assert run("db", *command, "--metric=CPU").stdout == run(
            "db", *command, "--metric=cpu time").stdout


@pytest.mark.parametrize("view, column", [("top-down", "leaked bytes (I)"),
                                          ("threads", "leaked bytes")])
def test_a_metric_that_a_time_range_lacks_keeps_its_column_and_has_no_values(view, column):
    whole, part = report(view, "files"), report(view, RANGE, "files")
    assert list(part[0]) == list(whole[0])
    assert whole[0][column] and {row[column] for row in part} == {""}


def test_nothing_is_computed_from_a_metric_that_a_time_range_lacks():
    rows = report("top-down", RANGE, "--formula=x=1+${leaked bytes}", "files")
    assert {row["x (I)"] for row in rows} == {""}
    asked = [RANGE, "--metric=leaked bytes", "files"]
    assert "unavailable for a time" in run("db", "report", "flat", *asked, status=1).stderr
    assert "unavailable for a time" in run("db", "export", "folded", *asked, status=1).stderr
    assert "no metric" in run("db", "diff", "--fail-above=5", *asked, "files", status=1).stderr


def test_a_table_of_totals_has_none_for_a_time_range():
    assert "only totals" in run("db", "report", "table", "--table=mem-sites", RANGE, "files",
                                status=1).stderr
    counts = {row["name"]: row["rows"] for row in report("tables", RANGE, "files")}
    assert counts["mem-sites"] == "" and counts["io-events"] != ""


@pytest.mark.parametrize("view", ["mem", "io"])
def test_a_view_says_what_does_not_apply_to_it(view):
    message = run("db", "report", view, "--filter=self:main", "--formula=x=$1", "files").stderr
    assert "filters do not apply" in message and "formulas do not apply" in message


def test_growth_over_a_killed_run_is_no_regression():
    assert "grew" in run("db", "diff", "--fail-above=5", "trace", "mpi", "--metric=cpu time",
                         status=3).stderr
    for pair in (["killed", "trace"], ["trace", "killed"]):
        message = run("db", "diff", "--fail-above=5", *pair, status=1).stderr
        assert "was killed" in message and "grew" not in message


def test_only_a_real_pause_keeps_time_without_samples_from_counting_as_blocked():
    def is_blocked(*inputs):
        run("db", "build", "-o", "built", *inputs)
        shares = {row["name"]: row["share"] for row in report("summary", "built")}
        return info("built")["has_gaps"], shares.get("blocked", "0") != "0"

    shutil.copytree("locks", "paused and others")
    for path in Path().glob("*.struct"):  # so that notes name the paths
        path.unlink()
    assert is_blocked("paused and others") == is_blocked("locks") == (False, True)
    assert is_blocked("killed") == is_blocked("locks", "trace") == (True, False)


@pytest.mark.parametrize("view", ["io", "io-sites", "io-sizes"])
def test_the_whole_time_has_the_io_of_the_whole_run(view):
    assert "<failed to open>" in {row["path"] for row in report("io", "files")}
    assert report(view, "--time=0:", "files") == report(view, "files")


def test_runs_with_different_collectors_keep_their_metrics_apart_and_say_so():
    command = "dd if=/dev/zero of=/dev/null count=100 status=none".split()
    run("measure", "-o", "totals", "-t", "-e", "iop", *command)
    run("measure", "-o", "events", "-t", "-e", "iot", *command)
    run("db", "build", "-o", "both", "totals", "events")
    totals = {metric["name"]: metric["total"] for metric in info("both")["metrics"]}
    assert len(totals) == len(info("both")["metrics"])
    assert totals["bytes written"] == totals["bytes written (2)"] == 51200
    assert "'bytes written (2)' has a part" in str(info("both")["notes"])
    assert "without -e iot are left out" in run("db", "report", "io", "--time=0:", "both").stderr


@pytest.mark.parametrize("coding", [16, 17])
def test_check_finds_a_column_that_no_reader_could_decode(coding):
    run("db", "build", "-o", "forged", "profile")
    columns = Path("forged/columns.bin")
    size = read_index(columns.read_bytes())[1]["source_bytes.byte"][1]
    replace_columns(columns, {"source_bytes.byte": [32] * size}, coding)
    assert "source_bytes.byte" in run("db", "check", "forged", status=1).stderr
