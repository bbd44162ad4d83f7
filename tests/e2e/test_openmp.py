"""omptp, against what programs count and time by themselves."""

import os
import re
import signal
from decimal import Decimal

import pytest
from pytest import approx

from harness import cost, info, marked_line, own_costs, profile, program, report, rows, run
from openmp_programs import (CLANG, LIBRARY, at, both_compilers, calls, lines, offloading_program,
                             omp_program, told)

COUNTS = dict(counted=1234, uneven=5, dynamic=1, guided=1, sections=1, serial=1, reducing=1,
              outer=1, inner=6, tasks=1, waits=1)
WAITS = ["barrier_s", "lock_s", "task_wait_s", "start_s"]


def total(table, *columns):
    return sum(Decimal(row[column]) for row in table for column in columns)


@both_compilers
@pytest.mark.parametrize("trace", [[], ["-t"]], ids=["totals", "traced"])
def test_counts_work_and_waits(compiler, trace):
    truth = told(profile(*trace, "-e", "omptp", omp_program("regions.c", compiler)))
    assert truth["sum", 0] == 5000 and info()["notes"] == []
    assert calls() == lines("regions.c", COUNTS)

    (region,) = at("regions.c", "uneven", "omp-regions")
    members = at("regions.c", "uneven", "omp-threads")
    work = [truth["work", member] for member in range(4)]
    assert [float(row["work_s"]) for row in members] == approx(work, abs=0.002)
    assert float(region["time_s"]) == approx(truth["time", 0], rel=0.05)
    assert float(region["imbalance_s"]) == approx(max(work) - sum(work) / 4, rel=0.1)
    assert region["threads"] == "4"
    for row in members:
        assert float(total([row], "work_s", *WAITS)) == approx(float(region["time_s"]), abs=1e-4)
        assert float(row["idle_s"]) == approx(truth["serial", 0] * (row["member"] != "0"), abs=0.01)

    (tasks,) = at("regions.c", "tasks", "omp-regions")
    assert tasks["tasks"] == "12"
    assert float(tasks["work_s"]) == approx(truth["tasks", 0], rel=0.1)
    assert at("regions.c", "task wait", "omp-waits")[0]["kind"] == "task wait"
    for kind, member in (("barrier", 1), ("lock", 1), ("critical", 0)):
        (wait,) = at("regions.c", kind, "omp-waits")
        assert wait["kind"] == kind and float(wait["time_s"]) == approx(truth[kind, member],
                                                                        rel=0.2)

    assert {path[-2] for path in own_costs("OpenMP work")
            if path[-1].endswith(f":{region['line']}")} == {"uneven"}
    metrics = {metric["name"]: metric["total"] for metric in info()["metrics"]}
    assert metrics["OpenMP wait"] == approx(float(total(report("omp-waits"), "time_s")))
    assert metrics["OpenMP idle"] == approx(float(total(report("omp-regions"), "idle_s")))


def hot_table(text):
    """The totals and the rows of the text that omp_hot_regions' users parse."""
    heading, totals, table = text.split("\n\n")
    assert heading == "=== OpenMP Runtime Results: ==="
    titles, *body = [[cell.strip() for cell in line.split(",")] for line in table.splitlines()]
    assert titles == ["Region ID", "Region Type", "Calls", "Transferred (bytes)", "Time (ns)",
                      "Time (%)", "Average (ns)", "Min (ns)", "Max (ns)", "File", "Line"]
    pattern = r"Total Execution Time \(ns\): (\d+)\nTotal Region Time \(ns\): (\d+)"
    return *map(int, re.fullmatch(pattern, totals).groups()), body


def test_the_table_of_hot_regions_adds_up_and_keeps_its_ids():
    profile("-e", "omptp", omp_program("regions.c", "gcc"))
    table = report("omp")
    assert ",".join(table[0]) == ("region_id,region_type,calls,transferred_bytes,time_ns,"
                                  "time_percent,average_ns,min_ns,max_ns,file,line")
    execution, regions, body = hot_table(run("db", "report", "omp").stdout)
    times = [int(row["time_ns"]) for row in table]
    assert regions == sum(times) and times == sorted(times, reverse=True) and execution > times[0]
    for row, printed in zip(table, body, strict=True):
        time, count = int(row["time_ns"]), int(row["calls"])
        assert float(row["time_percent"]) == approx(100 * time / regions, abs=0.00501)
        assert int(row["min_ns"]) <= int(row["average_ns"]) == time // count <= int(row["max_ns"])
        assert printed == list({**row, "file": "regions.c",
                                "time_percent": f"{Decimal(row['time_percent']):.2f}"}.values())
    ids = {row["line"]: row["region_id"] for row in table}
    assert len(set(ids.values())) == len(COUNTS)
    profile("-e", "omptp", omp_program("regions.c", CLANG))
    assert {row["line"]: row["region_id"] for row in report("omp")} == ids


@pytest.mark.parametrize("compiler, variable", [("gcc", "LD_PRELOAD"),
                                                (CLANG, "OMP_TOOL_LIBRARIES")])
def test_the_library_alone_prints_the_table_and_leaves_nothing(compiler, variable):
    binary = omp_program("regions.c", compiler, "-fno-optimize-sibling-calls")
    result = run(binary, env={variable: str(LIBRARY), "TMPDIR": os.getcwd()})
    body = hot_table(result.stderr)[2]
    assert {int(row[-1]): int(row[2]) for row in body} == lines("regions.c", COUNTS)
    assert told(result)["sum", 0] == 5000 and not os.listdir()
    run(omp_program("lives.c", compiler), "childless", env={variable: str(LIBRARY)})
    assert run(omp_program("lives.c", compiler), env={variable: str(LIBRARY)}).stderr == ""


def test_alone_a_region_that_ends_another_stays_apart_from_it():
    result = run(omp_program("regions.c", CLANG), env={"OMP_TOOL_LIBRARIES": str(LIBRARY)})
    counts = [int(row[2]) for row in hot_table(result.stderr)[2]]
    assert sum(counts) == sum(COUNTS.values()) and counts.count(1) == [*COUNTS.values()].count(1)


def by_type():
    return {(int(row["line"]), row["region_type"]): (int(row["calls"]),
                                                     int(row["transferred_bytes"]))
            for row in report("omp")}


def test_target_regions_and_transfers():
    truth = told(profile("-e", "omptp", offloading_program()))
    target, to, back = "Target", "TransferToDevice", "TransferFromDevice"
    expected = lines("offload.c", dict(
        plain={target: (3, 0), to: (3, 24000), back: (3, 48000)},
        data={to: (1, 8000), back: (1, 8000)},
        update_to={to: (5, 4000)}, update_from={back: (5, 400)},
        teams={target: (5, 0), "Parallel": (5, 0)},
        enter={to: (1, 16000)}, exit={back: (1, 16000)},
        nowait={target: (2, 0), to: (2, 16), back: (2, 16)}))
    assert by_type() == {(line, kind): value for line, kinds in expected.items()
                         for kind, value in kinds.items()}
    assert truth["sum", 0] == 6 and info()["notes"] == []
    assert int(at("offload.c", "nowait", "omp")[0]["time_ns"]) / 1e9 == approx(truth["nowait", 0],
                                                                               rel=0.25)
    assert all("main" in path for path in own_costs("OpenMP work"))


def test_target_regions_that_libgomp_runs_on_the_host():
    truth = told(profile("-e", "omptp", omp_program("offload.c", "gcc")))
    targets = {line: count for (line, kind), (count, _) in by_type().items() if kind == "Target"}
    assert targets == lines("offload.c", dict(plain=3, teams=5, nowait=2))
    assert int(at("offload.c", "nowait", "omp")[0]["time_ns"]) / 1e9 == approx(truth["nowait", 0],
                                                                               rel=0.1)


def test_what_the_runtime_does_not_report_is_noted():
    result = run(offloading_program(),
                 env={"OMP_TOOL_LIBRARIES": str(LIBRARY), "LD_LIBRARY_PATH": ""})
    assert "target regions and transfers were not seen" in result.stderr
    profile("-e", "omptp", "-e", "usertime", omp_program("tree.c", CLANG),
            env={"OMP_TOOL": "disabled"})
    assert "OpenMP regions were not seen" in info()["notes"][0]
    assert "-e omptp" in run("db", "report", "omp", status=1).stderr


@both_compilers
def test_samples_lie_below_the_path_that_opened_the_region(compiler):
    profile("-e", "omptp", "-e", "usertime", omp_program("tree.c", compiler),
            env={"OMP_WAIT_POLICY": "active"})
    region = {mark: f"parallel region at tree.c:{marked_line('omp/tree.c', mark)}"
              for mark in ("solve", "refine", "outer", "tasks")}
    costs = {path[path.index("main") + 1:]: float(time)
             for path, time in own_costs("cpu time").items() if "main" in path}

    def below(*start):
        return sum(time for path, time in costs.items() if path[:len(start)] == start)

    assert below() == approx(info()["metrics"][0]["total"], rel=0.02)
    assert below("solve", region["solve"], "spin") == approx(0.2, rel=0.15)
    assert below("solve", region["solve"], "relax") == approx(0.3, rel=0.15)
    assert below(region["outer"], "refine", region["refine"], "relax") == approx(0.2, rel=0.15)
    assert sum(time for path, time in costs.items()
               if path[:1] == (region["tasks"],) and "chore" in path) == approx(0.2, rel=0.15)
    assert below("solve", region["solve"], "<omp barrier wait>") > 0.01
    assert below("<omp idle>") > 0.01
    assert not [row for row in report("modules") if "omp" in row["name"]]


@both_compilers
def test_a_comparison_knows_a_region_by_both_its_names(compiler):
    tree = omp_program("tree.c", compiler)
    run("measure", "-o", "plain", tree)
    run("measure", "-o", "followed", "-e", "omptp", "-e", "usertime", tree)
    line = str(marked_line("omp/tree.c", "solve"))
    for runs in ("plain", "followed"), ("followed", "plain"):
        changes = rows(run("db", "diff", "--format", "csv", *runs).stdout)
        assert len([row for row in changes if row["line"] == line and "region" in row["name"]]) == 1


def test_what_the_collector_takes_is_not_charged_to_the_programs_lines():
    profile("-e", "omptp", "-e", "usertime", omp_program("brief_critical.c", "gcc"))
    functions = report("functions")
    own = sum(float(row["cpu time (E)"]) for row in functions if row["module"] == "brief_critical")
    assert cost(functions, "<measuring>") > own


def test_a_sample_beside_a_wait_does_not_make_the_work_look_like_it():
    profile("-t", "-e", "omptp", "-e", "usertime@20000", omp_program("naps.c", CLANG))
    mark = "<omp barrier wait>"
    (shown,) = [row for row in report("timeline", "--all-threads", "--mark", mark)
                if row["name"] == mark]
    assert float(shown["time_s"]) == approx(float(total(report("omp-threads"), "barrier_s")),
                                            abs=0.02)


@both_compilers
def test_the_timeline_has_regions_that_no_sample_met(compiler):
    truth = told(profile("-t", "-e", "omptp", omp_program("regions.c", compiler)))
    name = f"parallel region at regions.c:{marked_line('omp/regions.c', 'uneven')}"
    shown = {mark: float(row["time_s"]) for mark in (name, "<omp barrier wait>", "<omp lock wait>")
             for row in report("timeline", "--all-threads", "--mark", mark) if row["name"] == mark}
    assert shown["<omp lock wait>"] == approx(truth["lock", 1], rel=0.1)
    assert shown["<omp barrier wait>"] == approx(float(total(report("omp-threads"), "barrier_s")),
                                                 rel=0.02)
    # A thread that sleeps in a region may be shown as not running.
    assert total(at("regions.c", "uneven", "omp-threads"),
                 "barrier_s") < shown[name] < 4 * truth["time", 0]

    runs = [row for row in report("table", "--table", "omp-instances") if row["region"] == name]
    middle = f"{runs[1]['begin_s']}:{runs[2]['end_s']}"
    (row,) = report("omp", "--time", middle)
    assert (row["calls"], Decimal(row["time_ns"])) == ("2", total(runs[1:3], "time_s") * 10**9)
    assert report("omp", "--time", "0:") == report("omp")
    assert "whole run" in run("db", "report", "omp-threads", "--time", middle, status=1).stderr


def test_fortran():
    assert profile("-e", "omptp", omp_program("regions.f90", "gfortran")).stdout == "35350\n"
    assert calls() == lines("regions.f90", dict(loop=7, locked=1))
    assert float(at("regions.f90", "lock", "omp-waits")[0]["time_s"]) == approx(0.1, rel=0.3)


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_the_copies_of_a_template_are_one_region(compiler):
    assert profile("-e", "omptp", omp_program("templates.cpp", compiler)).stdout == "70\n"
    assert calls() == lines("templates.cpp", dict(template=7))


def test_without_debug_information_regions_have_addresses():
    profile("-e", "omptp", omp_program("regions.c", "gcc", "-s"))
    table = report("omp")
    assert sorted(int(row["calls"]) for row in table) == sorted(COUNTS.values())
    assert all(re.fullmatch(r"regions\+0x\w+", row["file"]) and not row["line"] for row in table)


@both_compilers
@pytest.mark.parametrize("life, count",
                         [("fork", 12), ("threads", 600), ("pause", 5), ("orphans", 1)])
def test_unusual_lives(compiler, life, count):
    profile("-t", "-e", "omptp", omp_program("lives.c", compiler), life)
    assert calls() == lines("lives.c", dict(repeated=count))
    assert life != "pause" or total(report("omp-regions"), "idle_s") < 0.1
    run("db", "check")


@both_compilers
@pytest.mark.parametrize("life, status", [("kill", -signal.SIGKILL), ("exit", 3)])
def test_a_process_that_ends_inside_a_region(compiler, life, status):
    profile("-e", "omptp", omp_program("lives.c", compiler), life, status=status)
    assert calls() == lines("lives.c", dict(repeated=4, ended=0))
    assert int(at("lives.c", "ended", "omp")[0]["time_ns"]) > 0.09e9
    (ended,) = at("lives.c", "ended", "omp-regions")
    assert ended["threads"] == "2" and float(ended["work_s"]) == approx(0.2, rel=0.25)
    assert total([ended], "work_s", "wait_s") == approx(2 * total([ended], "time_s"),
                                                        rel=Decimal("0.01"))
    assert "had not ended" in run("db", "report", "omp-regions").stderr


@both_compilers
@pytest.mark.parametrize("kind", ["lock", "critical"])
@pytest.mark.parametrize("sampler", [[], ["-e", "walltime"]], ids=["alone", "walltime"])
def test_a_wait_for_a_lock_that_never_ends(compiler, kind, sampler):
    profile("-e", "omptp", *sampler, omp_program("lives.c", compiler), kind, status=-signal.SIGKILL)
    (region,) = at("lives.c", "stuck", "omp-regions")
    worker = at("lives.c", "stuck", "omp-threads")[1]
    assert float(worker["work_s"]) == approx(0.1, abs=0.05) and float(worker["lock_s"]) > 0.2
    assert float(total([worker], "work_s", *WAITS)) == approx(float(region["time_s"]), rel=0.01)
    assert report("omp-waits")[0]["kind"] == kind


@both_compilers
def test_a_pause_shortens_neither_the_execution_nor_a_run_that_does_not_end(compiler):
    profile("-e", "omptp", omp_program("lives.c", compiler), "pause inside", status=-signal.SIGKILL)
    execution, regions, _ = hot_table(run("db", "report", "omp").stdout)
    assert execution > regions > 0.3e9


def test_modules_that_each_bring_their_own_runtime():
    modules = [omp_program("lives.c", compiler, "-shared", "-fPIC") for compiler in ("gcc", CLANG)]
    script = ("import ctypes, sys\n"
              "for path in sys.argv[1:]: ctypes.CDLL(path).repeat(ctypes.byref(ctypes.c_int(8)))")
    profile("-e", "omptp", "/usr/bin/python3", "-c", script, *modules)
    assert calls() == lines("lives.c", dict(repeated=16))


def test_a_program_without_regions():
    result = run("measure", "-e", "omptp", program("phases.c"), "first:0.01")
    assert "no OpenMP region was seen" in result.stderr
    assert "takes no argument" in run("measure", "-e", "omptp@10", "true", status=125).stderr


@both_compilers
def test_a_lock_that_is_only_tried_is_no_wait(compiler):
    profile("-e", "omptp", omp_program("lives.c", compiler), "try")
    assert total(report("omp-threads"), "lock_s") < 0.01 < total(report("omp-threads"), "work_s")


def test_recursion_does_not_make_paths_without_end():
    profile("-e", "omptp", omp_program("lives.c", "gcc"), "recursion")
    assert calls() == lines("lives.c", dict(recursive=2**16 - 1))
    assert len(report("table", "--table", "omp-totals")) < 17000 and "8192" in info()["notes"][0]


def python_with_omptp(script, *libraries):
    return profile("-e", "omptp", "-e", "usertime", "/usr/bin/python3", "-c",
                   f"import sys; from ctypes import *; paths = sys.argv[1:]; {script}", *libraries,
                   timeout=30).stdout


def test_a_call_goes_to_the_runtime_that_its_module_is_bound_to():
    gnu, llvm = (omp_program("module.c", compiler, "-shared", "-fPIC")
                 for compiler in ("gcc", CLANG))
    assert python_with_omptp("a = CDLL(paths[0]); CDLL(paths[1], RTLD_GLOBAL); print(a.count())",
                             gnu, llvm) == "1000\n"
    assert python_with_omptp("CDLL(paths[0], RTLD_GLOBAL).count(); "
                             "CDLL(paths[1]).guarded(); print(1)", gnu, llvm) == "1\n"
    eager = omp_program("module.c", "gcc", "-shared", "-fPIC", "-DEAGER=guarded", gnu)
    assert python_with_omptp("print(CDLL(paths[0]).count())", eager) == "1000\n"


@both_compilers
@pytest.mark.parametrize("policy", ["passive", "active"])
def test_wall_time_of_a_thread_that_sleeps_in_the_runtime(compiler, policy):
    profile("-t", "-e", "walltime", "-e", "omptp", omp_program("sleeps.c", compiler),
            env={"OMP_WAIT_POLICY": policy})
    table = report("functions")
    metrics = {"wall time", "helper wait time"} & {metric["name"] for metric in info()["metrics"]}
    times = [sum(cost(table, name, metric) for metric in metrics)
             for name in ("<omp barrier wait>", "<omp idle>", "<blocked>")]
    assert times == approx([0.2, 0.3, 0], abs=0.03)


def test_spinning_in_a_pause_takes_nothing_from_a_later_sleep():
    profile("-e", "walltime", "-e", "omptp", omp_program("lives.c", CLANG), "idle pause",
            env={"KMP_BLOCKTIME": "200"})
    metrics = {"wall time", "helper wait time"} & {metric["name"] for metric in info()["metrics"]}
    idle = sum(cost(report("functions"), "<omp idle>", metric) for metric in metrics)
    assert idle == approx(0.3, abs=0.05)


def test_a_module_in_the_place_of_one_that_was_unloaded():
    first, second = (omp_program(source, "gcc", "-shared", "-fPIC", "-Dcount=run", "-Dmain=run")
                     for source in ("module.c", "sleeps.c"))
    python_with_omptp("import _ctypes; CDLL('libgomp.so.1')\nfor path in paths: "
                      "m = CDLL(path); m.run(); _ctypes.dlclose(m._handle)", first, second, first)
    assert {os.path.basename(row["file"]): row["calls"]
            for row in report("omp")} == {"module.c": "2", "sleeps.c": "2"}
