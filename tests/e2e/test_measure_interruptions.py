"""Programs that cancel, fork, jump or stop threads in the midst of the runtime's work."""

import pytest

from harness import info, program, report, run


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
    ("small_stack", "usertime"), ("environment", "iop")])
def test_the_program_ends_as_it_would(way, collector):
    assert "false" not in measure(way, collector).stderr


def test_a_child_without_a_log_leaves_its_parents_alone():
    assert "stopped early" not in measure("no_descriptors", "omptp").stderr
    assert sum(int(row["calls"]) for row in report("omp", "measurements")) == 20


def test_a_mapping_is_not_lost_to_another_threads_remapping():
    measure("remaps", "mem")
    assert [(row["blocks"], row["bytes"]) for row in report("leaks", "measurements")
            if row["name"] == "remap"] == [("20000", str(20000 * 8192))]
