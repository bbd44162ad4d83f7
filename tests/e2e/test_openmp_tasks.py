"""omptp leaves tasks and rarer constructs as they are, and tells waiting for tasks from work."""

import pytest
from pytest import approx

from harness import info, profile, run
from openmp_programs import CLANG, at, both_compilers, omp_program, told

ENVIRONMENT = {"OMP_CANCELLATION": "true", "OMP_WAIT_POLICY": "passive"}
WAITS = ["taskgroup", "taskloop", "cancelled", "taskwait depend", "undeferred"]


@both_compilers
@pytest.mark.parametrize("trace", [[], ["-t"]], ids=["totals", "traced"])
def test_constructs_do_the_same_as_without_measuring(compiler, trace):
    binary = omp_program("constructs.c", compiler)
    bare = run(binary, env=ENVIRONMENT)
    assert profile(*trace, "-e", "omptp", binary, env=ENVIRONMENT).stdout == bare.stdout
    assert not [note for note in info()["notes"] if "OpenMP" in note]
    run("db", "check")


@both_compilers
@pytest.mark.parametrize("wait", WAITS)
def test_a_wait_for_tasks_is_no_work(compiler, wait):
    truth = told(profile("-e", "omptp", omp_program("task_waits.c", compiler), WAITS.index(wait),
                         env=ENVIRONMENT))
    waiter = at("task_waits.c", "region", "omp-threads")[0]
    assert float(waiter["task_wait_s"]) == approx(truth["wait", 0], abs=0.03)
    assert truth["wait", 0] > 0.1
    if wait == "taskwait depend":
        # GCC gives that directive no line of its own.
        mark = "depend" if compiler == CLANG else "before depend"
        assert at("task_waits.c", mark, "omp-waits")[0]["kind"] == "task wait"
