"""Costs that are found late, and could go to code that ran before or after them."""

import pytest
from pytest import approx

from harness import BUILD, cost, info, need_papi, paths, profile, program, report

FAULTS = "perf::PAGE-FAULTS"
SLEEP, PAGES = 0.01, 20


def rounds(options, count, steps):
    profile(*options.split(), program("rounds.c", f"-I{BUILD}/include"), str(count), *steps.split())


def blocked_in(*functions):
    return sum(float(row["wall time (I)"]) for path, row in paths(report("top-down"))
               if path[-1:] == ("<blocked>",) and row["kind"] == "function"
               and (not functions or {*functions} & {*path}))


@pytest.mark.parametrize("options, steps", [
    ("-ewalltime", "naps sleeps computes"),
    ("-ewalltime -t", "naps sleeps computes"),
    ("-ewalltime", "computes sleeps nap computes"),
    ("-ewalltime", "computes sleeps reads"),
    ("-ewalltime@200 -eusertime@2000", "naps sleeps computes"),
])
def test_an_unseen_sleep_goes_neither_to_what_ran_before_nor_after(options, steps):
    rounds(options, 40, steps)
    assert blocked_in() > 0.9 * 40 * SLEEP
    assert blocked_in(*steps.split()) < 0.1 * 40 * SLEEP


@pytest.mark.parametrize("count, steps", [
    (1, "computes computes" + " sleeps" * 20), (-20, "sleeps computes"), (-20, "computes sleeps"),
], ids=["last of the process", "first of a thread", "last of a thread"])
def test_a_sleep_with_a_stack_on_one_side_only_is_not_placed_in_that(count, steps):
    rounds("-ewalltime", count, steps)
    assert blocked_in() > 0.9 * 20 * SLEEP
    assert blocked_in("computes") == 0
    if count < 0:  # only a tick that falls into the sleep's own call can place it
        assert blocked_in("run_round") < 0.3 * 20 * SLEEP


def test_a_note_says_that_the_place_of_a_sleep_is_a_guess():
    rounds("-ewalltime", 20, "computes sleeps")
    assert any("of <blocked> are placed" in note for note in info()["notes"])
    rounds("-ewalltime", 20, "computes nap")
    assert not any("<blocked>" in note for note in info()["notes"])


def test_counts_do_not_go_to_an_earlier_system_call():
    need_papi()
    rounds(f"-ehwcsamp:{FAULTS}", 40, "naps faults_and_computes")
    assert cost(report("functions"), "faults_and_computes", FAULTS) == approx(40 * PAGES, rel=0.15)


def test_counts_of_user_mode_do_not_go_to_a_system_call():
    need_papi()
    rounds(f"-ehwcsamp:{FAULTS}", 200, "faults reads")
    first_reading = 1024  # the pages of its buffer
    assert cost(report("functions"), "reads", FAULTS) < first_reading + 0.15 * 200 * PAGES


def test_the_code_that_follows_a_resumption_is_sampled_like_any_other():
    rounds("--paused", 700, "resume hurries computes pause hurries")
    functions = report("functions")
    share = cost(functions, "hurries") / cost(functions, "computes")
    assert 0.07 < share < 0.2 and cost(functions, "computes") == approx(700 * 0.003, rel=0.1)
