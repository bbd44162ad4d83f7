"""The four commands together, against programs that time themselves."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import (PROGRAMS, cost, counts, info, marked_line, mpirun, need, need_papi, paths,
                     profile, program, report, run, unavailable)
from screen import Screen


def line(mark):
    return f"split.c:{marked_line('split.c', mark)}"


def loop(mark):
    return f"loop at {line(mark + ' loop')}"


def costs(view, *ending):
    """The inclusive and exclusive time of the one row whose path ends like that."""
    (row,) = [row for path, row in paths(report(view)) if path[-len(ending):] == ending]
    return float(row["cpu time (I)"]), float(row["cpu time (E)"])


@pytest.mark.parametrize("compiler,with_struct", [("gcc", True), ("gcc", False), ("clang", False)])
def test_all_three_views_show_the_known_split(compiler, with_struct):
    binary = program("split.c", compiler=compiler)
    truth = json.loads(run("measure", "-t", binary).stdout)
    if with_struct:
        run("struct", binary)
    run("db", "build")
    nest, inlined, second, light = truth.values()

    def near(*expected):
        return approx(expected, abs=0.03 * sum(truth.values()))

    heavy = (nest + inlined + second, nest + second)
    for view, above in (("top-down", "main"), ("flat", "split.c")):
        assert costs(view, above, "heavy") == near(*heavy)
        assert costs(view, "heavy", loop("outer")) == near(nest, 0)
        assert costs(view, "heavy", loop("outer"), loop("inner")) == near(nest, nest)
        assert costs(view, "heavy", loop("calling")) == near(inlined, 0)
        assert costs(view, "heavy", loop("calling"), "mix") == near(inlined, inlined)
        assert costs(view, "mix", loop("mix")) == near(inlined, inlined)
        assert costs(view, "heavy", loop("second")) == near(second, second)
        assert costs(view, above, "light", loop("light")) == near(light, light)
    assert costs("bottom-up", "mix", "heavy", "main") == near(inlined, inlined)
    callers = {path: row for path, row in paths(report("bottom-up"))}
    assert tuple(float(callers["heavy", "main"][f"cpu time ({c})"]) for c in "IE") == near(*heavy)
    assert callers[("mix",)]["kind"] == "inline"
    assert int(callers["mix", "heavy"]["call_line"]) == marked_line("split.c", "mix call")
    assert report("loops")[0]["name"] == f"{loop('inner')} in heavy"
    assert [row["name"] for row in report("functions")[:3]] == ["heavy", "light", "mix"]
    assert loop("inner") in [row["name"] for row in report("hot-path")]
    assert info()["partial_stacks"] <= 2
    run("db", "check")


def test_the_structure_file_gives_the_same_database_without_the_binary():
    shutil.copy(program("split.c"), "app")
    profile("./app")
    on_demand = report("top-down")
    run("struct", "./app")
    os.rename("app.struct", "any name.struct")
    os.remove("app")
    run("db", "build")
    assert report("top-down") == on_demand
    assert info()["notes"] == []


def test_a_rebuilt_binary_is_never_used_for_old_samples():
    shutil.copy(program("phases.c"), "app")
    run("measure", "./app", "first:0.1")
    shutil.copy(program("split.c"), "app")
    run("struct", "./app")
    assert "has changed since it was measured" in run("db", "build").stderr
    names = [row["name"] for row in report("functions") if row["module"] == "app"]
    assert names and all(name.startswith("app+0x") for name in names)


def test_a_binary_without_build_id_is_matched_by_content():
    shutil.copy(program("phases.c", "-Wl,--build-id=none", "-no-pie"), "app")
    run("measure", "./app", "first:0.1")
    run("struct", "app")
    os.remove("app")
    run("db", "build")
    assert cost(report("functions"), "first") == approx(0.1, abs=0.01)


@pytest.mark.parametrize("trace", [[], ["-t"]])
@pytest.mark.parametrize("victim", ["program", "measure"])
def test_a_blocked_program_that_is_killed_keeps_its_samples(victim, trace):
    command = ["measure", *trace, program("phases.c"), "first:0.3", "pid", "sleep:100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launcher:
        pid = int(launcher.stdout.readline())
        assert cost(report("functions", "measurements"), "first") == approx(0.3, abs=0.015)
        os.kill(pid if victim == "program" else launcher.pid, signal.SIGKILL)
        assert launcher.wait(30) == -signal.SIGKILL
        assert launcher.stdout.read() == b""  # so the program is gone as well
    run("db", "build")
    assert cost(report("functions"), "first") == approx(0.3, abs=0.015)
    (note,) = info()["notes"]
    assert ("killed by SIGKILL" if victim == "program" else "killed") in note


def test_papi_overflows_on_a_software_clock():
    need_papi()
    event = "perf::TASK-CLOCK"
    profile("-t", "-e", f"hwc:{event}@500000", program("phases.c"), "first:0.3", "thread:0.1",
            "child:0.2", "second:0.1")
    functions = report("functions")
    for name, seconds in (("first", 0.3), ("in_thread", 0.1), ("in_child", 0.2), ("second", 0.1)):
        assert cost(functions, name, event) == approx(seconds, rel=0.15)
    unfinished_periods = info()["metrics"][0]["total"] / 0.0005 - info()["samples"]
    assert -0.01 < unfinished_periods < 2 * info()["threads"]
    assert info()["notes"] == []


@pytest.mark.parametrize("rest,slack", [("@10", 10), (",perf::TASK-CLOCK", 1500)])
def test_papi_counts_page_faults_beside_cpu_time(rest, slack):
    need_papi()
    event = "perf::PAGE-FAULTS"
    profile("-e", "usertime", "-e", f"hwc:{event}{rest}", program("phases.c"), "first:0.1",
            "pages:30000")
    functions = report("functions")
    assert cost(functions, "touch_pages", event) == approx(30000, abs=slack)
    assert cost(functions, "first") == approx(0.1, abs=0.01)
    assert report("functions", "--metric", event)[0]["name"] == "touch_pages"


def test_cycles_are_counted_or_replaced_with_one_warning():
    command = ["-e", "hwc:PAPI_TOT_CYC", "-t", program("phases.c"), "first:0.2"]
    errors = run("measure", *command).stderr
    run("db", "build")
    if counts("PAPI_TOT_CYC"):
        assert "warning" not in errors
        hertz = cost(report("functions"), "first", "PAPI_TOT_CYC") / 0.2
        assert 0.4e9 < hertz < 7e9
        return
    assert errors.count("warning") == 1 and "instead of PAPI_TOT_CYC" in errors
    assert [metric["name"] for metric in info()["metrics"]] == ["cpu time"]
    assert "instead of PAPI_TOT_CYC" in info()["notes"][0]
    refusal = run("measure", "--strict", "-o", "strict", *command, "pid", status=125)
    assert refusal.stdout == "" and "--strict" in refusal.stderr and not os.path.exists("strict")


@pytest.mark.parametrize("ranks", [1, 4])
def test_lammps(ranks):
    need("lmp")
    example = Path("/usr/share/lammps/examples/melt/in.melt")
    if not example.exists():
        unavailable("lammps-examples is not installed")
    Path("in.melt").write_text(example.read_text().replace("0 10 0 10 0 10", "0 14 0 14 0 14"))
    launch = mpirun(ranks) if ranks > 1 else []
    output = run(*launch, "measure", "-t", "lmp", "-in", "in.melt", "-log", "none").stdout
    run("db", "build")
    summary = info()
    assert summary["ranks"] == ranks
    assert summary["partial_stacks"] < 0.005 * summary["samples"]
    hottest = report("functions")[0]
    assert hottest["name"].startswith("LAMMPS_NS::PairLJCut::compute")

    # LAMMPS' timers are wall time, which is CPU time only for the share that it had a core.
    pair = float(re.search(r"^Pair +\| \S+ +\| (\S+)", output, re.M)[1]) * ranks
    busy = float(re.search(r"^(\S+)% CPU use", output, re.M)[1]) / 100
    assert pair * busy * 0.9 < float(hottest["cpu time (I)"]) < pair * 1.1

    nests = [path[3:] for path, _ in paths(report("flat")) if path[2:3] == (hottest["name"],)]
    assert any(len(nest) == 2 and all(n.startswith("loop at 0x") for n in nest) for nest in nests)
    with Screen("tview") as screen:
        screen.shows("PairLJCut::compute")
        screen.press("4")
        screen.shows("PairLJCut::compute", *[f"rank {n}" for n in range(ranks) if ranks > 1])


def test_a_source_file_that_was_edited_since_the_run_is_noted():
    for name in ("phases.c", "work.h"):
        shutil.copy(PROGRAMS / name, ".")
    compile_it = ["gcc", "-O2", "-g", "-pthread", "phases.c"]
    run(*compile_it)
    run("measure", "./a.out", "first:0.05")
    run("struct", "a.out")
    Path("phases.c").write_text("\n\n" + Path("phases.c").read_text())
    run(*compile_it)
    assert "phases.c is newer" in run("db", "build").stderr
    assert "newer than the binary" in run("db", "report", "source", "--function=first").stderr


def test_any_copy_of_a_binary_will_do():
    for name in ("a", "b"):
        shutil.copy(program("phases.c"), name)
    run("measure", "sh", "-c", "./a first:0.05; ./b first:0.05")
    os.remove("a")
    assert cost(report("functions", "measurements"), "first") == approx(0.1, abs=0.01)
