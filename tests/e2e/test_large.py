"""Builds that threads or MPI ranks share, and databases that are too large to show at once."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from harness import BUILD, info, mpirun, profile, program, report, run, wait_until
from hpc_writer import SCOPES, Thread, call, entry, line, write_database
from screen import Screen

MPI = {"ASAN_OPTIONS": "detect_leaks=0"}  # the MPI libraries leak


def generate(folder, threads, contexts, records):
    return json.loads(run(BUILD / "tests/generate", folder, threads, contexts, records).stdout)


def everything(database):
    """All that can be asked of a database, but for its size."""
    run("db", "check", database)
    views = [["top-down", "--stats"], ["threads"], ["tracks"], ["tables"], ["timeline"],
             ["functions", "--time=0.05:0.3"]]
    views += [["table", f"--table={row['name']}"] for row in report("tables", database)]
    summary = run("db", "info", database).stdout
    return [re.sub(r"in [\d,]+ bytes", "", summary),
            *(run("db", "report", *view, "--format=csv", database).stdout for view in views)]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Imaginary ranks, of which some logs are bad, beside real processes without a rank."""
    folder = tmp_path_factory.mktemp("job")
    generate(folder / "model", 58, 3000, 450000)
    next(folder.glob("model/rank-3/*.log")).write_bytes(b"no log")
    os.truncate(next(folder.glob("model/rank-12/*.log")), 150000)
    binary = program("phases.c")
    run("measure", "-q", "-t", "-e", "walltime", "-e", "usertime", "-o", folder / "real", "sh",
        "-c", f"{binary} first:0.03 sleep:0.02 thread:0.01 & {binary} second:0.03 sleep:0.02; wait")
    run("db", "build", "-j1", "-o", folder / "serial", folder / "model", folder / "real")
    return (folder / "model", folder / "real"), everything(folder / "serial")


@pytest.mark.parametrize("launcher, ranks, jobs", [
    (None, 1, 2), (None, 1, 7), ("mpirun.openmpi", 1, 3), ("mpirun.openmpi", 2, 1),
    ("mpiexec.hydra", 3, 2), ("mpirun.openmpi", 7, 1)])
def test_any_team_builds_the_same(job, launcher, ranks, jobs):
    start = mpirun(ranks, launcher) if launcher else []
    result = run(*start, "db", "build", f"-j{jobs}", *job[0], env=MPI if launcher else {})
    assert result.stderr.count("wrote database") == 1
    assert result.stderr.count("a log was skipped") == result.stderr.count("cut short") == 1
    assert everything("database") == job[1] and os.listdir() == ["database"]


def test_real_ranks_with_tracks_tables_and_time_that_no_log_has():
    binary = program("phases.c")
    run(*mpirun(3), "measure", "-q", "-t", "-e", "walltime", "-e", "usertime", "-e",
        "hwcsamp:perf::PAGE-FAULTS", "sh", "-c",
        f"env -i {binary} first:0.03; {binary} second:0.03 sleep:0.02; exit 0")
    run("db", "build", "-j1", "-o", "serial")
    run(*mpirun(4), "db", "build", env=MPI)
    assert report("threads")[-1]["program"] == "<not measured>"
    assert {row["rank"] for row in report("table")} == {"0", "1", "2"} == {
        row["rank"] for row in report("tracks")}
    assert everything("database") == everything("serial")


def test_a_member_without_logs_or_without_samples_changes_nothing():
    binary = program("phases.c")
    run("measure", "-q", "-t", "-e", "walltime", "-e", "usertime", "sh", "-c",
        f"env -i {binary} first:0.1; exec {binary} second:0.1")
    generate("model", 8, 2000, 20000)
    log = next(Path().glob("model/rank-1/*.log"))
    trace_extent = b"text" + (2).to_bytes(4, "little")
    assert trace_extent in log.read_bytes()
    log.write_bytes(log.read_bytes().replace(trace_extent, bytes(8)))
    for name, ranks in (("measurements", 5), ("model", 2)):
        run("db", "build", "-j1", "-o", "serial", name)
        run(*mpirun(ranks), "db", "build", name, env=MPI)
        assert everything("database") == everything("serial")
    run("sh", "-c", "ulimit -n 256; exec db build -j400 model")


def test_ranks_that_disagree_are_refused():
    shutil.copy(program("phases.c"), "moved")
    run("measure", "-q", "-o", Path("run").absolute(), "./moved", "first:0.05")
    for rank in "01":
        os.mkdir(rank)
    os.rename("moved", "0/moved")
    for script, cause in (('db build -o "r$OMPI_COMM_WORLD_RANK" run', "--no-mpi"),
                          ('cd "$OMPI_COMM_WORLD_RANK"; db build -o ../r0 ../run', "same binary")):
        assert run(*mpirun(2), "sh", "-c", script, status=1, env=MPI).stderr.count(cause) == 1
    assert sorted(os.listdir()) == ["0", "1", "run"]


def test_ranks_read_only_their_share_and_one_that_fails_ends_the_build(job, large):
    run("db", "build", "-", input="main 1\n")
    before = Path("database/columns.bin").read_bytes()
    script = '[ "$OMPI_COMM_WORLD_RANK" != 2 ] || ulimit -f 6000; exec db build "$@"'
    result = run(*mpirun(3), "--mca", "btl_vader_segment_size", 2**21, "sh", "-c", script, "sh",
                 large[0] / "model", status=1, env=MPI)
    assert result.stderr.count("File too large") == result.stderr.count("rank 2: ") == 1
    assert os.listdir() == ["database"] and Path("database/columns.bin").read_bytes() == before

    script = 'exec strace -e trace=openat -o "opened$OMPI_COMM_WORLD_RANK" db build "$@"'
    run(*mpirun(3), "sh", "-c", script, "sh", job[0][0], env=MPI)
    opened = [set(re.findall(r'rank-\d+/\S+\.log', Path(f"opened{n}").read_text()))
              for n in range(3)]
    assert len(set.union(*opened)) == 15 and all(4 <= len(each) <= 7 for each in opened)


def test_other_inputs_and_no_library_under_a_launcher():
    Path("stacks").write_text("main;solve 3\n")
    run(*mpirun(2), "db", "build", "stacks", env=MPI)
    assert report("flat") == report("flat", "stacks")
    launched = {"PMI_SIZE": "2", "PMI_RANK": "0", "TVIEW_MPI_LIBRARY": "libnone.so"}
    assert "libnone.so" in run("db", "build", "stacks", env=launched, status=1).stderr
    run("db", "build", "--no-mpi", "stacks", env=launched)
    assert "mpi" not in run("ldd", shutil.which("db")).stdout


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    truth = generate(folder / "model", 300, 40000, 1500000)
    run("db", "build", "model", cwd=folder)
    return folder, truth


def test_a_generated_run_has_the_costs_that_were_drawn(large):
    database, truth = large[0] / "database", large[1]
    assert info(database)["samples"] == truth["samples"]
    drawn = {f"model::step{n}(double*, int)": Decimal("0.008") * count
             for n, count in enumerate(truth["time_samples_by_function"]) if count}
    parts = [report("functions", *time, database)
             for time in ([], ["--time=:0.7"], ["--time=0.7:3.9"], ["--time=3.9:"])]
    for tables in (parts[:1], parts[1:]):
        costs = {}
        for row in (row for table in tables for row in table if row["cpu time (E)"] != "0"):
            costs[row["name"]] = costs.get(row["name"], 0) + Decimal(row["cpu time (E)"])
        assert costs == drawn
    assert sum(int(row["flops"]) for row in report("threads", database)) == truth["totals"][7]


def test_the_spread_of_very_many_rows():
    leaves = [line(n) for n in range(600)]
    calls = [line(1000 + n, call(f"f{n}", leaf)) for n, leaf in enumerate(leaves)]
    costs = [[1 + n * (rank + 2) % 97 for rank in range(3)] for n in range(600)]
    write_database("input", [entry(call("main", *calls))], [
        Thread({"RANK": rank}, {(leaf, "m"): cost[rank] for leaf, cost in zip(leaves, costs)})
        for rank in range(3)], {"m": list(SCOPES)})
    for options in ([], ["--filter=self:main"]):
        assert {row["name"]: (int(row["min"]), int(row["max"]))
                for row in report("balance", *options, "input")} == {
                    f"f{n}": (min(cost), max(cost)) for n, cost in enumerate(costs)}


def test_a_preview_and_the_margin_are_refined_to_what_the_reports_say(large):
    database = large[0] / "database"
    with Screen("tview", database, size=(120, 40)) as screen:
        text = screen.until(lambda text: re.search(r"^ +[\d.]+% +\d+[ >] ", text, re.M))
        assert not re.search(r"^ +\.\. +\d+", text, re.M)
        screen.press("4")
        text = screen.until(lambda text: "share of the time" in text and "preview" not in text)
    shares = report("timeline", database)
    percent, name = re.search(r"share of the time.*\n \w +([\d.]+)% (\S+ \S+)", text).groups()
    assert (name, percent) == (shares[0]["name"], f"{100 * float(shares[0]['share']):.1f}")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, "full disk"])
def test_a_build_that_is_cut_off_leaves_the_previous_database(large, ending):
    run("db", "build", "-", input="main 1\n")
    command = ["db", "build", "-j2", large[0] / "model"]
    if ending == "full disk":
        assert "File too large" in run(*command, status=1, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (10**6, 10**6))).stderr
    else:
        with subprocess.Popen(command, preexec_fn=lambda: signal.signal(
                signal.SIGINT, signal.SIG_DFL)) as process:
            assert wait_until(lambda: len(os.listdir()) > 1)
            process.send_signal(ending)
        assert process.returncode == -ending
    assert info()["metrics"][0]["total"] == 1
    assert ending == signal.SIGKILL or os.listdir() == ["database"]
    run("db", "build", "-", input="main 2\n")
    assert sorted(os.listdir()) == ["database", "database.old"]


def test_two_builds_into_one_place_and_the_time_left(job, large):
    ours, theirs = pty.openpty()
    slow = {**os.environ, "LD_PRELOAD": str(program("slow_clock.c", "-shared", "-fPIC")),
            "SLOW_ALWAYS": "1", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with subprocess.Popen(["db", "build", job[0][0]], stderr=theirs, env=slow) as first:
        os.close(theirs)
        run("db", "build", job[0][1])
        shown = b""
        while b"next:" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours)
    assert first.returncode == 0 and re.search(rb"\[#+ +\] +\d+% \d+ (s|min) left", shown)
    assert {run("db", "check", name).returncode or info(name)["ranks"]
            for name in os.listdir()} == {1, 14}


def test_256_real_threads_on_thousands_of_call_paths():
    profile("-t", "-e", "usertime@5000", program("many_paths.c"), "256", "2.5")
    stacks = [row for row in run("db", "export", "folded").stdout.splitlines() if ";a" in row]
    assert info()["threads"] == 257 and len(stacks) > 3000
    for number in (1, 100, 256):
        below = report("top-down", f"--thread={number}", "--zoom=work")
        assert {row["name"] for row in below if re.fullmatch(r"a\d", row["name"])
                and row["call_line"] == next(r["call_line"] for r in below if r["name"][0] == "a")
                } == {f"a{number % 8}"}


@pytest.mark.parametrize("shape", ["deep", "wide"])
def test_100000_frames_or_children(shape):
    names = [f"f{n}" for n in range(100000)]
    Path("stacks").write_text(f"main;{';'.join(names)} 100000\n" if shape == "deep"
                              else "".join(f"main;{name} 1\n" for name in names))
    run("db", "build", "stacks")
    run("db", "check")
    for view in ("top-down", "flame", "functions"):
        assert run("db", "report", view, "--format=csv").stdout.count("\n") >= 100002
    run("db", "export", "flamegraph", "--filter=self:f1*")
    with Screen("tview") as screen:
        screen.press("/", "f99999", "Enter")
        screen.until(lambda text: re.search(r">.* f99999", text))
        for keys, wanted in (("z w C-u saved.csv Enter", "Wrote"), ("q o 2 H", "[2 bottom-up]"),
                             ("o 3", "[3 flat]"), ("o 8", "[8 flame]"), ("7", "caller")):
            screen.press(*keys.split())
            screen.shows(wanted)


def test_chains_of_callers_are_whole_for_any_measured_stack_and_beyond_that_cut_openly():
    Path("measurable").write_text("main" + ";f" * 4095 + " 7\n")
    rows = run("db", "report", "bottom-up", "--format=csv", "measurable").stdout
    assert rows.count(",f,") == rows.count(",main,") - 1 == 4095
    Path("deep").write_text("a;b;" * 50000 + "a 7\n")
    assert "are cut" in run("db", "report", "bottom-up", "deep").stderr
    result = run("db", "report", "bottom-up", "--format=csv", "deep", status=1)
    assert "too deep" in result.stderr and not result.stdout


def test_500_metrics():
    leaves = [line(n) for n in range(3)]
    tree = entry(call("main", leaves[0], line(9, call("solve", *leaves[1:]))))
    metrics = {f"m{n}": list(SCOPES) for n in range(500)}
    write_database("input", [tree], [
        Thread({"RANK": rank}, {(leaves[(n + rank) % 3], f"m{n}"): n + 1 for n in range(500)})
        for rank in range(2)], metrics)
    for view in ("top-down", "bottom-up", "flat"):
        row = next(row for row in report(view, "input") if row["name"] == "solve")
        assert [int(row[f"m{n} (E)"]) for n in range(500)] == [
            (n + 1) * (2 if n % 3 == 1 else 1) for n in range(500)]
    with Screen("tview", "input") as screen:
        screen.press(*["m"] * 499)
        screen.shows("m499", "Metric 500 of 500")
