"""Programs that cancel, fork, jump or stop threads in the midst of the runtime's work."""

import pytest
from pytest import approx

from harness import cost, info, program, report, run


def measure(way, collector):
    binary = program("interruptions.c", "-fopenmp")
    run(binary, way, timeout=60)
    return run("measure", "-q", "-t", "-e", collector, binary, way, timeout=60)


def test_a_thread_is_not_cancelled_inside_the_unwinder():
    measure("cancels", "usertime@10000")
    summary = info("measurements")
    assert summary["partial_stacks"] < 0.1 * summary["samples"]


@pytest.mark.parametrize("way, collector", [
    ("crowd", "mem"), ("nested_fork", "usertime"), ("snapshots", "mem"), ("snapshots", "pthreads"),
    ("coroutines", "usertime"), ("stops", "pthreads"), ("overflow", "mem"),
    ("small_stack", "usertime"), ("careful_stack", "usertime"), ("environment", "iop"),
    ("killed_children", "iop"), ("unblocked_coroutines", "usertime"), ("large_stack", "usertime"),
    ("large_coroutine", "usertime")])
def test_the_program_ends_as_it_would(way, collector):
    assert "false" not in measure(way, collector).stderr


@pytest.mark.parametrize("way, count", [("coroutines", 1), ("small_stack", 0)])
def test_a_handler_that_is_kept_from_ticks_is_noted(way, count):
    measure(way, "usertime")
    assert len([note for note in info("measurements")["notes"] if "coroutine" in note]) == count


@pytest.mark.parametrize("perf", [True, False])
@pytest.mark.parametrize("sampler", ["usertime", "walltime", "pcsamp"])
def test_time_without_ticks_does_not_go_where_they_are_let_in(sampler, perf):
    run(*([] if perf else [program("without_perf.c")]), "measure", "-t", "-e", sampler,
        program("interruptions.c", "-fopenmp"), "deaf_a_while")
    run("db", "build")
    run("db", "check")
    functions = report("functions")
    assert cost(functions, "<not sampled>") == approx(0.3, abs=0.06)
    assert sum(float(row["cpu time (E)"]) for row in functions) == approx(0.7, abs=0.06)
    assert [note for note in info()["notes"] if "blocked SIGURG" in note]


def test_waiting_for_a_cpu_without_ticks_does_not_go_to_the_code_after():
    measure("deaf_beside_rival", "walltime")
    rows = {row["name"]: row for row in report("functions", "measurements")}
    after, unseen = (float(rows[name]["wall time (I)"]) for name in ("audible", "<not sampled>"))
    assert after < 0.25 * unseen and unseen > 1.0  # 0.08 s, and 0.7 s beside the rival's 0.4 s


def sampled_rarely(way, perf):
    run(*([] if perf else [program("without_perf.c")]), "measure", "-e", "usertime@10",
        program("interruptions.c", "-fopenmp"), way)
    return report("functions", "measurements")


@pytest.mark.parametrize("perf", [True, False])
def test_a_stretch_without_ticks_counts_even_if_shorter_than_a_period(perf):
    assert cost(sampled_rarely("deaf_in_turns", perf), "<not sampled>") == approx(0.64, abs=0.2)
    assert [note for note in info("measurements")["notes"] if "blocked SIGURG" in note]


@pytest.mark.parametrize("perf", [True, False])
def test_threads_shorter_than_a_period_are_not_rounded_up(perf):
    functions = sampled_rarely("threads_in_turn", perf)
    assert sum(float(row["cpu time (E)"]) for row in functions) == approx(0.6, abs=0.15)


def test_a_child_without_a_log_leaves_its_parents_alone():
    assert "stopped early" not in measure("no_descriptors", "omptp").stderr
    assert sum(int(row["calls"]) for row in report("omp", "measurements")) == 20


def test_a_mapping_is_not_lost_to_another_threads_remapping():
    measure("remaps", "mem")
    assert [(row["blocks"], row["bytes"]) for row in report("leaks", "measurements")
            if row["name"] == "remap"] == [("20000", str(20000 * 8192))]


def test_a_failed_remapping_leaves_the_mapping_to_its_owner():
    measure("failed_remaps", "mem")
    assert cost(report("functions", "measurements"), "fails_to_remap", "allocations") == 2
    assert [(row["blocks"], row["bytes"]) for row in report("leaks", "measurements")
            if row["name"] == "own_a_mapping"] == [("1", "12288")]


def test_the_heap_regains_its_size_after_a_failed_remapping():
    measure("failed_remap", "mem")
    points = [(float(row["time_s"]), int(row["value"])) for row in report("tracks", "measurements")
              if row["track"] == "heap"]
    assert sum(end - begin for (begin, size), (end, _) in zip(points, points[1:])
               if size >= 1 << 20) >= 0.02


def test_the_child_of_a_vfork_leaves_no_event_without_its_name():
    measure("named_by_child", "iot")
    assert [row["path"] for row in report("table", "--table", "io-events", "measurements")] == [
        "missing/parent"]
    assert info("measurements")["notes"] == []


@pytest.mark.parametrize("sampler, metric", [("usertime", "cpu time"), ("walltime", "wall time")])
def test_a_clone_leaves_its_parents_log_alone(sampler, metric):
    run("measure", "-e", sampler, "-e", "iop", program("interruptions.c", "-fopenmp"), "clones")
    functions = report("functions", "measurements")
    assert cost(functions, "afterwards", metric) > 0.27
    assert "write_often" not in [row["name"] for row in functions]
    assert [row["bytes_written"] for row in report("io", "measurements")] == ["10"]


def test_what_follows_a_jump_out_of_a_collector_is_the_programs():
    run("measure", "-e", "usertime", "-e", "pthreads", program("interruptions.c", "-fopenmp"),
        "jumps")
    assert len({row["pid"] for row in report("threads", "measurements")}) == 11
    assert cost(report("functions", "measurements"), "spin", kind="E") > 0.33


def test_a_jump_out_of_fork_is_noted():
    measure("jumps_from_fork", "usertime")
    assert [note for note in info("measurements")["notes"] if "interrupted fork" in note]
