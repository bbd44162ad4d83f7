"""The options and views of `db report` beyond the plain trees, on costs that are known."""

import itertools
import json
import re
import statistics
import struct
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

from harness import info, paths, profile, program, real_database, report, run
from hpc_writer import INLINED, Thread, call, entry, line, loop, write_database

TIME = "CPUTIME (sec)"
FORCE = [8, 8, 2, 2, 0]  # by rank; each then waits for the slowest


def write_job(folder, ranks):
    """Each rank computes forces, waits, and writes for 1 s in a second thread."""
    force, poll, output = line(12), line(30), line(40)
    tree = entry(call("main", line(3, call("force", loop(11, force), line=10)),
                      line(4, call("MPI_Wait", line(21, call("progress", poll, line=29)), line=20)),
                      line(5, call("output", output, line=39))))
    start = 1700000000 * 10**9
    threads = []
    for rank in ranks:
        trace = [(0, force), (FORCE[rank], poll), (8, None)]
        threads += [Thread({"RANK": rank, "THREAD": 0},
                           {(force, TIME): FORCE[rank], (poll, TIME): 8 - FORCE[rank]},
                           [(start + time * 10**9, context) for time, context in trace]),
                    Thread({"RANK": rank, "THREAD": 1}, {(output, TIME): 1})]
    write_database(folder, [tree], threads)
    return folder


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    run("db", "build", write_job(folder / "original", range(5)), cwd=folder)
    return folder / "database"


def columns(table, *names):
    return [tuple(row[name.replace("$", TIME + " ")] for name in names) for row in table]


def named(table, name):
    return next(row for row in table if row["name"] == name)


def test_statistics_count_zeros_and_name_the_extremes(job):
    for view in ("top-down", "bottom-up", "flat", "functions"):
        row = named(report(view, "--stats", job), "force")
        assert columns([row], "min", "min_at", "max", "max_at", "nonzero") == [
            ("0", "4", "8", "0", "4")]
        assert [float(row[name]) for name in ("mean", "stddev", "lost", "imbalance")] == approx(
            [4, statistics.pstdev(FORCE), 4, 0.5])
    assert named(report("functions", "--stats", job), "main")["max_at"] == ""
    row = named(report("functions", "--stats", "--by=thread", job), "force")
    assert (float(row["mean"]), row["max_at"]) == (2, "0:0")


def test_a_subset_gives_what_a_run_of_only_those_ranks_would(job):
    part = write_job("part", [1, 2, 4])
    for view in ("top-down", "bottom-up", "flat", "balance"):
        assert report(view, "--stats", "--rank=1-2,4", job) == report(view, "--stats", part)
    assert columns(report("functions", "--thread=1", job), "name", "$(E)") == [
        ("output", "5"), ("main", "0")]


def test_any_threads_of_any_ranks_or_processes(job):
    assert columns(report("threads", "--thread=0:1,3:0-1", job), "rank", "thread") == [
        ("0", "1"), ("3", "0"), ("3", "1")]
    for cluster in report("clusters", "--by=thread", job):
        threads = report("threads", f"--thread={cluster['members']}", job)
        assert len(threads) == int(cluster["size"])
        assert statistics.mean(float(row[TIME]) for row in threads) == float(cluster["mean"])
    binary = program("phases.c")
    profile("sh", "-c", f"{binary} first:0.02 & {binary} second:0.02; wait")
    owner = named(report("functions", "--stats", "--cost=inclusive"), "second")["max_at"]
    names = [row["name"] for row in report("functions", f"--thread={owner}")]
    assert "second" in names and "first" not in names


def test_plots(job):
    def plot(kind, *names):
        return columns(report("functions", "--zoom=MPI_Wait", "--cost=inclusive", f"--plot={kind}",
                              job), *names)

    assert plot("ordered", "rank", "cost") == [(str(r), str(8 - c)) for r, c in enumerate(FORCE)]
    assert plot("sorted", "rank") == [("4",), ("2",), ("3",), ("0",), ("1",)]
    assert [row for row in plot("histogram", "from", "to", "count") if row[2] != "0"] == [
        ("0", "1", "2"), ("6", "7", "2"), ("7", "8", "1")]


def test_balance_blames_the_work_and_not_the_waiting(job):
    table = report("balance", job)
    assert [(r["name"], r["role"], float(r["lost"])) for r in (table[0], table[-1])] == [
        ("force", "work", 4), ("MPI_Wait", "waiting", 4)]
    assert "progress" not in [row["name"] for row in table]


def test_balance_knows_work_that_looks_like_waiting():
    Path("stacks").write_text("main;__mpi_utils_MOD_solve;mpi_kernel 1\nmain;MPI_Wtime 2\n"
                              "main;GOMP_barrier;gomp_barrier_handle_tasks;task 3\n"
                              "main;GOMP_barrier;spin 4\nmain;GOMP_barrier 1\n")
    assert columns(report("balance", "stacks"), "name", "role", "samples (E)") == [
        ("task", "work", "3"), ("MPI_Wtime", "work", "2"), ("mpi_kernel", "work", "1"),
        ("GOMP_barrier", "waiting", "5")]


def test_balance_finds_the_pair_forces_in_lammps():
    database = real_database("lammps-imbalanced")
    first = report("balance", database)[0]
    costs = [float(named(report("functions", f"--rank={rank}", database),
                         first["name"])["REALTIME (sec) (E)"]) for rank in (0, 1)]
    assert "PairLJCut::compute" in first["name"]
    assert float(first["lost"]) == approx(max(costs) - statistics.mean(costs))


def test_clusters(job):
    assert columns(report("clusters", job), "members", "function") == [
        ("0-1", "force"), ("2-3", "progress"), ("4", "progress")]
    assert columns(report("clusters", "--filter=self:*", job), "size", "mean") == [("5", "9")]


def test_a_name_means_itself_before_it_is_a_pattern():
    Path("stacks").write_text("f(char const*, int) 9\nf(char*) 1\nlambda#99 1\n")
    assert columns(report("butterfly", "--function=f(char*)", "stacks"), "name") == [("f(char*)",)]
    for view in ("top-down", "flame"):
        assert columns(report(view, "--zoom=f(char*)", "stacks"), "name") == [("f(char*)",)]
    assert "f(char const*" in run("db", "report", "butterfly", "--function=cha", "stacks").stderr
    run("db", "report", "butterfly", "--function=#99", "stacks", status=1)


def test_the_body_of_a_loop_has_its_inlined_code_and_no_inner_loop():
    costs = {line(n): 2**n for n in range(5)}
    own, inlined, inner, called, plain = costs
    helper = call("helper", inlined, loop(7, inner), relation=INLINED)
    tree = entry(call("main", loop(5, own, line(6, helper, call("real", called))), loop(9, plain)))
    write_database("input", [tree], [Thread({"THREAD": 0}, {(c, TIME): costs[c] for c in costs})])
    assert columns(report("loops", "--sort=body", "input"), "line", "$(E)", "body") == [
        ("9", "16", "16"), ("7", "4", "4"), ("5", "1", "3")]


def test_a_time_range_shows_the_same_rows_of_the_timeline_as_the_whole():
    database = real_database("lammps-imbalanced")
    shares = report("timeline", "--time=1:1.5", "--depth=6", database)
    assert shares == report("timeline", "--time=1:1.5", "--depth=6", "--thread=0", database)
    assert "PairLJCut::compute" in shares[0]["name"]
    assert "whole functions" in run("db", "report", "loops", "--time=1:2", database).stderr


@pytest.mark.parametrize("main", ["main", "app+0x11b0"])
def test_the_timeline_does_not_take_mpis_start_and_end_for_phases(main):
    start, force, move, end = (line(n) for n in range(4))
    steps = call("run", line(7, call("force", force)), line(8, call("move", move)))
    tree = entry(call(main, line(4, call("MPI_Init", start)), line(5, steps),
                      line(6, call("ompi_mpi_finalize", end))))
    trace = [(0, start), (3, force), (6, move), (8, end), (10, None)]
    costs = {(at, TIME): until - time for (time, at), (until, _) in zip(trace, trace[1:])}
    write_database("input", [tree], [Thread({"THREAD": 0}, costs,
                                            [((1 + time) * 10**9, at) for time, at in trace])])
    assert {"force", "move"} < {row["name"] for row in report("timeline", "input")}


def test_flame_zooms_to_the_costliest_row_and_not_the_costliest_call():
    leaves = [line(n) for n in range(4)]
    calls = [line(10 + n, call("f", leaf)) for n, leaf in enumerate(leaves)]
    tree = entry(call("main", line(1, call("a1", *calls[:3])), line(2, call("b", calls[3]))))
    costs = {(leaf, TIME): cost for leaf, cost in zip(leaves, [2, 2, 2, 4])}
    write_database("input", [tree], [Thread({"THREAD": 0}, costs)])
    assert report("flame", "--zoom=f", "input")[0]["inclusive"] == "6"
    assert "no position" in run("db", "report", "flame", "--zoom=1", "input", status=1).stderr


def test_butterfly_flame_and_timeline(job):
    assert columns(report("butterfly", "--function=MPI_Wait", job), "role", "name", "$(I)") == [
        ("caller", "main", "20"), ("function", "MPI_Wait", "20"), ("callee", "progress", "20")]
    flame = {path[1:]: (row["inclusive"], row["exclusive"])
             for path, row in paths(report("flame", job))}
    assert flame["MPI_Wait", "progress"] == ("20", "20") and flame["force", ] == ("20", "0")
    shares = report("timeline", "--depth=1", "--time=1:3", "--rows=1-3", job)
    assert columns(shares, "name", "time_s") == [("force", "4"), ("MPI_Wait", "2")]


@pytest.mark.parametrize("kind, expected", [
    ("self", {"main": "0", "progress": "20"}),
    ("descendants", {"main": "0", "MPI_Wait": "20"}),
    ("subtree", {"main": "20"}),
])
def test_filters_move_cost_and_never_lose_it(job, kind, expected):
    table = report("functions", f"--filter={kind}:MPI_*", job)
    assert dict(columns(table, "name", "$(E)")) == {
        "force": "20", "output": "5", **expected}


def test_formulas_settings_and_their_faults(job):
    Path("saved").write_text("formula spare=@1-$1\nfilter subtree:output\noff filter self:force\n")
    table = report("functions", "--settings=saved", "--sort=spare", "--reverse", job)
    assert columns(table[:3], "name", "spare (E)") == [
        ("force", "25"), ("progress", "25"), ("main", "40")]
    lines = run("db", "report", "flat", "--formula=x=$1/(2+$7)", job, status=2).stderr.splitlines()
    assert lines[-1].index("^") == lines[-2].index("$7")
    assert "already" in run("db", "report", "flat", "--formula=mean=1", job, status=2).stderr
    for fault in ("filter sideways:f", "formula x=1+*2"):
        Path("saved").write_text(f"\n{fault}\n")
        assert "line 2" in run("db", "report", "flat", "--settings=saved", job, status=2).stderr


def test_zoom_flatten_and_the_hot_path(job):
    assert columns(report("top-down", "--zoom=force", job), "depth", "name") == [
        ("0", "force"), ("1", "loop at a.c:11"), ("2", "a.c:12")]
    top = [row["name"] for row in report("flat", "--flatten=2", job) if row["depth"] == "1"]
    assert {"main", "force", "MPI_Wait", "progress", "output"} <= set(top) and "a.c" not in top
    assert report("threads", "--reverse", job) == report("threads", job)[::-1]
    assert report("hot-path", job)[-1]["name"] == "main"
    assert len(report("hot-path", "--hot-percent=40", job)) > len(report("hot-path", job))


def test_source_machine_code_and_waits_of_a_measured_run():
    binary = program("phases.c")
    profile("-t", "-e", "walltime", binary, "first:0.1", "sleep:0.05", "sleep:0.002")
    first = named(report("functions"), "first")
    source = [row for row in report("source", "--function=first") if row["cost"] not in ("", "0")]
    assert ("    spin(seconds);", first["wall time (I)"]) in columns(source, "text", "cost")

    dump = run("objdump", "--disassemble=first", "--no-show-raw-insn", binary).stdout
    addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", dump, re.M)]
    code = report("assembly", "--function=first")
    assert [int(row["address"], 16) for row in code] == addresses
    tree = dict(paths(report("top-down", "--zoom=first")))
    own = sum(Decimal(row["wall time (E)"]) for path, row in tree.items()
              if all(tree[path[:n]]["kind"] != "function" for n in range(1, len(path) + 1))
              and row["kind"] in ("function", "inline"))
    assert sum(Decimal(row["cost"] or 0) for row in code) == own > 0

    assert report("assembly", "--function=main"), "it has no sample of its own"
    for view, part in itertools.product(("source", "assembly"), ("--thread=0", "--time=0:0.05")):
        assert report(view, "--function=first", part, "--filter=subtree:spin") == report(
            view, "--function=first", part)

    waits = [row for row in report("table", "--table=waits") if "sleep" in row["call"]]
    assert 0.045 < float(waits[0]["time_s"]) == approx(
        float(waits[0]["end_s"]) - float(waits[0]["begin_s"]), abs=2e-6)
    assert all(float(row["time_s"]) >= 0.01 for row in waits)


def varints(*numbers):
    return bytes(itertools.chain.from_iterable(
        [n >> shift & 127 | 128 * (n >> shift > 127) for shift in range(0, n.bit_length() or 1, 7)]
        for n in numbers))


def record(type, numbers, *texts):
    fields = varints(*numbers) + b"".join(text.encode() + b"\0" for text in texts)
    return varints(type, len(fields)) + fields


def extent(kind, *records):
    body = b"".join(records)
    return struct.pack("<4s5IQ4064s", b"text", kind, 99, 4096, len(body), 0, 0, body)


def test_a_table_that_db_has_never_heard_of():
    """Appends a stream to a log, as docs/formats.md describes one."""
    run("measure", "-q", program("phases.c"), "first:0.02")
    (log,) = Path("measurements").rglob("*.log")
    declaration = record(6, [5, 4, 1, 0, 0, 2, 2, 0, 3, 0], "files", "each file",
                         "path", "", "size", "m", "where", "", "at", "")
    definitions = extent(1, record(4, [7, 1, 0]), record(3, [0, 1, 0]), declaration)
    rows = [record(5, [7, 150, 1, 2000000], "b, \"ü\""), record(5, [7, 300000, 1, 9000000], "a")]
    measured = log.read_bytes()
    log.write_bytes(measured + definitions + extent(6, *rows))
    assert report("tables", "measurements") == [
        {"name": "files", "rows": "2", "description": "each file"}]
    table = report("table", "--sort=size", "measurements")
    assert columns(table, "thread", "path", "size", "where") == [
        ("7", "a", "3000", "<code outside any file>"),
        ("7", 'b, "ü"', "1.5", "<code outside any file>")]
    assert float(table[0]["at"]) - float(table[1]["at"]) == approx(0.007)
    assert "damaged" not in str(info("measurements")["notes"])

    for bad in (record(4, [7, 1, 1, 1], "a"), record(5, [7, 1, 2, 1], "a"), record(5, [7, 1])):
        log.write_bytes(measured + definitions + extent(6, bad, rows[1]))
        assert columns(report("table", "measurements"), "path") == [("a",)]
        assert "damaged" in str(info("measurements")["notes"])


def test_a_flag_that_is_given_a_value_says_so():
    assert "'--reverse' takes no value" in run("db", "report", "--reverse=1", status=2).stderr
    for before in ("--format=csv", "--reverse"):
        assert "unknown option '-x'" in run("db", "report", before, "-xy", status=2).stderr


def test_a_pattern_that_is_taken_as_plain_text_says_so(solver):
    assert "plain text" in run("db", "report", "source", "--function=^(a:)*b", status=1).stderr
    assert "plain text" not in run("db", "report", "source", "--function=^a*b", status=1).stderr


def test_a_view_that_filters_cannot_change_says_so(solver):
    assert "filters do not apply" in run("db", "report", "gpu", "--filter=self:scan").stderr
    assert run("db", "report", "gpu").stderr == ""


@pytest.mark.parametrize("command", ["build", "info", "report", "diff", "export", "check"])
def test_help_fits_a_terminal_and_a_mistake_points_to_it(command):
    assert max(map(len, run("db", command, "--help").stdout.splitlines())) <= 80
    assert f"'db {command} --help'" in run("db", command, "--nonsense", status=2).stderr


def test_slips_of_a_new_user(solver):
    assert "db report loops database" in run("db", "report", "database", "loops", status=2).stderr
    assert "db diff" in run("db", "report", "database", "given", status=2).stderr
    assert "is a database" in run("measure", "-o", "database", "true", status=125).stderr
    wide = {"env": {"COLUMNS": "200"}}
    assert "GKER" in run("db", "report", "functions", **wide).stdout
    assert "GKER" not in run("db", "report", "functions", "--metric=cputime", **wide).stdout
    assert "A  database, ran 10.0 s" in run("db", "diff", "database", "database").stdout


@pytest.mark.parametrize("view", [
    "top-down", "bottom-up", "flat", "flame", "hot-path --hot-percent=9",
    "top-down --zoom=main", "flat --flatten=1", "diff"])
def test_depth_leaves_out_deeper_rows_and_changes_no_other(job, view):
    command = ["diff", "--view=top-down", job] if view == "diff" else ["report", *view.split()]

    def output(*options):
        return run("db", *command, "--min-percent=0", *options, job).stdout

    whole = json.loads(output("--format=json"))
    for depth in (0, 2):
        kept = [row for row in whole if row["depth"] <= depth]
        assert 0 < len(kept) < len(whole)
        assert json.loads(output("--format=json", f"--depth={depth}")) == kept
    assert output("--format=csv", "--depth=2").count("\n") == 1 + len(kept)
    text, short = output(), output("--depth=2")
    assert "left out by --depth" in short and output("--depth=99") == text
    assert text.count("\n") - short.count("\n") == len(whole) - len(kept) - 1


def test_depth_is_not_for_lists_and_spares_bottom_up_the_deepest_stacks():
    assert "--depth does not apply" in run("db", "report", "loops", "--depth=1", status=2).stderr
    Path("deep").write_text(";".join(f"f{i}" for i in range(6000)) + " 1\n")
    assert len(report("bottom-up", "--depth=2", "deep")) == 1 + 6000 + 5999
