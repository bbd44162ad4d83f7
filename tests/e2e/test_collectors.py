"""Each sampling collector against programs that know their own costs."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import (BUILD, cost, info, need, need_papi, papi_units, paths, profile, program,
                     report, rows, run, wait_until)
from screen import Screen

FAULTS = "perf::PAGE-FAULTS"


def timings(output):
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def metrics(*database):
    return [metric["name"] for metric in info(*database)["metrics"]]


@pytest.mark.parametrize("mode", ["cycle", "threads", "calls", "handler"])
def test_cpu_time_is_fair_to_programs_that_mislead_a_sampler(mode):
    # Enough work for chance to be small beside the tolerance.
    truth = timings(profile(program("uneven.c"), mode, 2 if mode == "calls" else 4).stdout)
    functions = report("functions")
    found = {name: cost(functions, name) for name in truth}
    assert found == approx(truth, abs=0.05 * sum(truth.values()))


@pytest.mark.parametrize("perf", [True, False])
def test_system_time_of_an_ordinary_user(perf):
    prefix = []
    if os.getuid() == 0:
        need("setpriv")
        prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    public = Path(run("mktemp", "-d", "-p", "/tmp").stdout.strip())
    try:
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, public / part)
        for source in ("phases.c", "without_perf.c"):
            shutil.copy(program(source), public)
        public.chmod(0o777)
        run(*prefix, *([] if perf else ["./without_perf"]), "bin/measure", "./phases", "first:0.2",
            "kernel:0.3", cwd=public)
        functions = report("functions", public / "measurements")
    finally:
        shutil.rmtree(public)
    assert (cost(functions, "first"), cost(functions, "read")) == approx((0.2, 0.3), abs=0.02)


def test_pcsamp_has_functions_and_loops_but_no_callers():
    profile("-e", "pcsamp", program("phases.c"), "first:0.2", "thread:0.1")
    assert metrics() == ["cpu time"] and info()["partial_stacks"] == 0
    tree = dict(paths(report("top-down")))
    assert float(tree[("first",)]["cpu time (I)"]) == approx(0.2, abs=0.015)
    assert float(tree[("in_thread",)]["cpu time (I)"]) == approx(0.1, abs=0.015)
    assert any(path[:1] == ("first",) and path[-1].startswith("loop") for path in tree)


@pytest.mark.parametrize("trace", [[], ["-t"]])
def test_walltime_charges_each_wait_to_its_caller(trace):
    truth = timings(profile(*trace, "-e", "walltime", program("waiting.c")).stdout)
    functions = report("functions")
    assert {name: cost(functions, name, "wall time") for name in truth} == approx(truth, abs=0.02)
    assert cost(functions, "computes") == approx(0.2, abs=0.01)
    assert cost(functions, "awaits_a_condition") < 0.005
    assert cost(functions, "<blocked>", "wall time") == approx(0.1, abs=0.03)
    assert cost(functions, "only_waits", "wall time") < 0.005
    helper = cost(functions, "only_waits", "helper wait time")
    assert helper == approx(sum(truth.values()), abs=0.05)
    assert metrics()[:2] == ["wall time", "cpu time"]
    run("db", "check")


def test_walltime_keeps_the_wait_in_which_a_program_was_killed():
    command = ["measure", "-q", "-t", "-e", "walltime", program("phases.c"), "pid", "sleep:100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as launcher:
        pid = int(launcher.stdout.readline())

        def slept():
            result = run("db", "report", "functions", "measurements", status=None)
            return "usleep" in result.stdout

        assert wait_until(slept)  # visible while it hangs, from the first heartbeat on
        os.kill(pid, signal.SIGKILL)
    run("db", "build")
    assert cost(report("functions"), "usleep", "wall time") == approx(info()["duration_s"], abs=0.1)


def test_mpi_style_helpers_do_not_lead_the_viewer():
    profile("-e", "walltime", "sh", "-c", f"{program('phases.c')} first:0.2; true")
    assert "first" in [row["name"] for row in report("hot-path")]


def test_hwcsamp_gives_metrics_tracks_and_ratios():
    need_papi()
    # The kernel is sampled only every 4 ms, so the faults must last long beside that.
    profile("-t", "-e", f"hwcsamp:{FAULTS},perf::MAJOR-FAULTS,perf::TASK-CLOCK",
            program("phases.c"), "first:0.15", "pages:120000", "second:0.15")
    functions = report("functions")
    assert cost(functions, "touch_pages", FAULTS) == approx(120000, rel=0.05)
    assert cost(functions, "first", "perf::TASK-CLOCK") == approx(0.15, rel=0.15)
    root = report("top-down")[0]
    expected = float(root["perf::MAJOR-FAULTS (I)"]) / float(root[f"{FAULTS} (I)"])
    assert float(root["major fault rate (I)"]) == approx(expected)

    points = [row for row in report("tracks") if row["track"] == FAULTS]
    assert points[-1]["value"] == root[f"{FAULTS} (I)"]
    assert int(points[5]["value"]) < 500 and int(points[-5]["value"]) > 120000
    grown = sum(float(b["per_second"] or 0) * (float(b["time_s"]) - float(a["time_s"]))
                for a, b in zip(points, points[1:]))
    assert grown == approx(int(points[-1]["value"]), rel=0.001)
    assert "█" in run("db", "report", "tracks").stdout
    with Screen("tview") as screen:
        screen.shows("major")
        screen.press("4")
        screen.shows(f"{FAULTS}, up to", "█")


def test_a_derived_event_is_read_but_cannot_overflow():
    units = papi_units()
    if "PAGE_FAULTS" not in run("measure", "--list").stdout:
        pytest.skip("PAPI does not know this processor")
    Path("events.csv").write_text(
        "".join(f"CPU,{unit}\n" for unit in units)
        + f"EVENT,MIXED,DERIVED_POSTFIX,N0|3|*|N1|-|,{FAULTS},perf::MINOR-FAULTS\n")
    papi = {"PAPI_USER_EVENTS_FILE": "events.csv"}
    profile("-e", "hwcsamp:MIXED", program("phases.c"), "pages:20000", env=papi)
    assert info()["metrics"][0]["total"] == approx(2 * 20000, rel=0.02)
    assert "hwcsamp" in run("measure", "-e", "hwc:MIXED", "true", env=papi, status=125).stderr


def test_the_kernels_own_events_work_where_papi_knows_no_processor():
    need_papi()
    profile("-e", f"hwc:{FAULTS}@10", program("phases.c"), "pages:5000",
            env={"LIBPFM_FORCE_PMU": "perf_raw"})
    assert cost(report("functions"), "touch_pages", FAULTS) == approx(5000, abs=20)


def test_what_follows_the_last_overflow_is_not_charged_to_its_function():
    need_papi()
    profile("-e", f"hwc:{FAULTS}@1000", program("phases.c"), "pages:5400")
    functions = report("functions")
    assert cost(functions, "touch_pages", FAULTS) == 5000
    assert 400 <= cost(functions, "<not sampled>", FAULTS) < 1000


def test_counters_survive_a_program_that_closes_every_descriptor():
    need_papi()
    script = "import os; os.closerange(3, 1024); x = [bytearray(4096) for _ in range(100000)]"
    profile("-e", f"hwc:{FAULTS}@100", "-e", "hwcsamp:perf::MINOR-FAULTS", "/usr/bin/python3", "-c",
            script)
    sampled, read = [metric["total"] for metric in info()["metrics"][:2]]
    assert sampled > 95000 and read > 95000


COLLECTORS = {"usertime@700": "cpu time", "pcsamp@2000": "pc time", "walltime": "wall time",
              "hwctime:perf::TASK-CLOCK": "perf::TASK-CLOCK",
              "hwcsamp:perf::CPU-CLOCK@300": "perf::CPU-CLOCK"}


@pytest.mark.parametrize("others", [*itertools.combinations(list(COLLECTORS)[1:], 1),
                                    list(COLLECTORS)[1:]], ids="+".join)
def test_collectors_combine_and_agree(others):
    need_papi()
    events = ["usertime@700", *others]
    profile("-t", *[f"-e{event}" for event in events], program("phases.c"), "first:0.2",
            "child:0.1", "thread:0.1")
    assert metrics() == [COLLECTORS[event] for event in events]
    functions = report("functions")
    for metric in metrics():
        for name, seconds in (("first", 0.2), ("in_child", 0.1), ("in_thread", 0.1)):
            found = cost(functions, name, metric)
            if metric == "wall time":
                assert found > 0.9 * seconds
            else:
                assert found == approx(seconds, rel=0.15)
    run("db", "check")


def test_the_list_tells_what_works_and_why_not():
    need_papi()
    listing = run("measure", "--list").stdout
    for name in ("usertime", "pcsamp", "walltime", "hwc", "hwctime", "hwcsamp"):
        assert f"{name}[" in listing
    refused = run(program("without_perf.c"), "measure", "--list").stdout
    assert "kernel ticks only" in refused and "perf_event_open" in refused
    assert "TASK-CLOCK" in listing and "TASK-CLOCK" not in refused


def test_cpu_time_that_was_not_seen_is_in_no_part_of_the_run():
    static, dynamic = program("phases.c", "-static"), program("phases.c")
    profile("-t", "sh", "-c", f"{dynamic} first:0.1; {static} first:0.2; true")
    whole = cost(report("functions"), "<not measured>")
    assert cost(report("functions", "--time=0:"), "<not measured>") == whole > 0.1
    for time in ("0:0.05", "0:0.25", "0.01:"):
        assert cost(report("functions", f"--time={time}"), "<not measured>") == 0
    assert "has no known time" in run("db", "report", "functions", "--time=0:0.05").stdout
    part = {row["name"]: row["value"] for row in report("summary", "--time=0.05:")}
    sampled = float(report("top-down", "--time=0.05:")[0]["cpu time (I)"])
    assert int(part["selected samples"]) == approx(sampled * 1000, rel=0.25, abs=5)


def test_cpu_time_that_was_not_seen_is_noted():
    static, dynamic = program("phases.c", "-static"), program("phases.c")
    profile("sh", "-c", f"{static} first:0.3; {dynamic} first:0.1; true")
    assert any("0.3" in note and "not in the data" in note for note in info()["notes"])
    assert cost(report("functions"), "<not measured>") == approx(0.3, abs=0.02)
    assert "static" in run("measure", "env", static, "first:0.2").stderr


def test_counters_alone_say_that_they_miss_the_kernel():
    need_papi()
    profile("-e", "hwc:perf::TASK-CLOCK", program("phases.c"), "first:0.1", "kernel:0.3")
    assert info()["metrics"][0]["total"] < 0.15
    assert any("in the kernel" in note for note in info()["notes"])


def test_an_old_kernel_gets_the_runtime_that_shields_blocking_calls():
    need("setarch")
    old = ["setarch", "--uname-2.6"]
    assert "waits" in run(*old, "measure", "sh", "-c", "echo $LD_PRELOAD").stdout
    run(*old, "measure", program("phases.c"), "sleep:0.05", "first:0.1", "kernel:0.1")
    functions = report("functions", "measurements")
    assert (cost(functions, "first"), cost(functions, "in_kernel")) == approx((0.1, 0.1), abs=0.02)


def test_walltime_leaves_a_librarys_own_functions_alone():
    library = program("namesake.c", "-shared", "-fPIC", "-DLIBRARY")
    assert run("measure", "-e", "walltime", program("namesake.c", library)).stdout == "3 4\n"


@pytest.mark.parametrize("wait,row", [("time.sleep(100)", "clock_nanosleep"),
                                      ("ctypes.CDLL(None).scanf(b'%*s')", "<blocked>")])
def test_walltime_shows_a_child_that_hangs(wait, row):
    script = f'/usr/bin/python3 -c "import ctypes, time; {wait}"; true'
    with subprocess.Popen(["measure", "-q", "-e", "walltime", "sh", "-c", script],
                          stdin=subprocess.PIPE, start_new_session=True) as launcher:
        def waited():
            table = run("db", "report", "functions", "--format=csv", "measurements", status=None)
            return cost(rows(table.stdout), row, "wall time") > 0.5

        try:
            assert wait_until(waited)
        finally:
            os.killpg(launcher.pid, signal.SIGKILL)
