"""Comparisons of other tools' profiles, whose costs are known exactly."""

from pathlib import Path

import pytest

from harness import rows, run


def changes(before, after):
    """The exclusive costs of each function that has any."""
    Path("a").write_text(before)
    Path("b").write_text(after)
    table = rows(run("db", "diff", "--format=csv", "a", "b").stdout)
    costs = [name for name in table[0] if name.endswith((" A (E)", " B (E)"))]
    pairs = {row["name"]: tuple(float(row[name]) for name in costs) for row in table}
    return {name: pair for name, pair in pairs.items() if any(pair) and name != "total"}


def gate():
    return run("db", "diff", "--fail-above=5", "a", "b", status=None).returncode


def test_fractions_of_one_run_are_kept():
    assert changes("main;f 2\nmain;g 1\n", "main;f 2.6\nmain;g 0.9\n") == {
        "f": (2, 2.6), "g": (1, 0.9)}


def test_fractions_give_way_only_to_a_total_that_would_overflow():
    assert changes(f"f {10**18}\n", "f 2.25\n") == {"f": (10**18, 2.2)}


@pytest.mark.parametrize("stem", ["main.cold", "com.acme.part.", "org.llvm.", "app.cold."])
def test_a_word_between_dots_is_no_compilers_suffix(stem):
    assert changes(f"{stem}A 1\n{stem}B 9\n", f"{stem}A 9\n{stem}B 1\n") == {
        f"{stem}A": (1, 9), f"{stem}B": (9, 1)}


@pytest.mark.parametrize("suffix", [".cold", ".cold.1", ".part.0", ".isra.0.cold", ".llvm.12"])
def test_a_compilers_copy_is_the_same_function(suffix):
    assert list(changes("f 5\n", f"f{suffix} 7\n").values()) == [(5, 7)]


def test_fractional_counts_do_not_hide_a_regression():
    changes("main;f 100.5\nmain;g 200.5\n", "main;f 1005.5\nmain;g 2005.5\n")
    assert gate() == 3


@pytest.mark.parametrize("count, status", [(110, 0), (200, 3)])
def test_a_frequent_event_does_not_shrink_the_noise_of_a_rare_one(count, status):
    tick = "app 7 1.5: 10000000 cpu-clock: 401000 f (/app)\n"
    faults = "app 7 1.5: 1 page-faults: 401000 f (/app)\n" * 10000
    changes(tick * 100 + faults, tick * count + faults)
    assert gate() == status
