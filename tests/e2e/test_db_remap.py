"""db build --remap: sources and binaries that have moved since the run."""

import os
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, cost, info, mpirun, report, run


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """A folder with a run of old/phases, where old/ has since become new/."""
    top = tmp_path_factory.mktemp("moved")
    (top / "old").mkdir()
    for name in ("phases.c", "work.h"):
        shutil.copy(PROGRAMS / name, top / "old")
    run("gcc", "-O2", "-g", "-pthread", "phases.c", "-o", "phases", "-lm", cwd=top / "old")
    run("measure", "-q", "sh", "-c", "old/phases first:0.03; old/phases second:0.03", cwd=top)
    (top / "old").rename(top / "new")
    return top


@pytest.mark.parametrize("ranks", [0, 2])
def test_moved_sources_are_copied_and_moved_binaries_read(moved, ranks):
    start = mpirun(ranks) if ranks else []
    library = {"ASAN_OPTIONS": "detect_leaks=0"} if ranks else {}  # it leaks
    result = run(*start, "db", "build", "-j2", f"--remap={moved}/old=/replaced",
                 "-R", f"{moved}/old/={moved}/new", moved / "measurements", env=library)
    assert result.stderr.count("warning") == 1 and "/replaced" in result.stderr
    assert not [note for note in info()["notes"] if "phases" in note]
    for name in ("first", "second"):
        assert cost(report("functions"), name) > 0
        shown = [row["text"] for row in report("source", "--function", name)]
        assert shown == (PROGRAMS / "phases.c").read_text().splitlines()


def test_a_rule_that_finds_nothing_is_told(moved):
    result = run("db", "build", "-R", f"{moved}/ol={moved}/ne", moved / "measurements")
    assert f"--remap {moved}/ol={moved}/ne finds no" in result.stderr
    assert "old/phases no longer exists" in result.stderr


def test_a_link_to_what_is_no_source_is_not_copied(moved):
    shutil.copy(moved / "new/phases", ".")
    Path("key").write_text("secret\n")
    os.symlink("key", "phases.c")
    run("db", "build", "-R", f"{moved}/old=.", moved / "measurements")
    assert any("phases.c was not copied" in note for note in info()["notes"])
    assert "no copy" in run("db", "report", "source", "--function", "first", status=1).stderr


def test_wrong_uses():
    assert "OLD=NEW" in run("db", "build", "-R", "/old", status=2).stderr
    Path("folded").write_text("main 1\n")
    assert "only for measured runs" in run("db", "build", "-R", "a=b", "folded", status=1).stderr
    assert os.listdir() == ["folded"]


def test_a_build_without_the_source_of_main_tells_of_the_option(moved):
    shutil.copy(moved / "new/phases", ".")
    message = run("db", "build", moved / "measurements").stderr
    assert f"no copy of {moved}/old/phases.c; if" in message and "-R OLD=NEW" in message


@pytest.mark.parametrize("options", [
    "--remap={0}/old=/typo --remap={0}/old/={0}/new",
    "--remap={0}=/typo --remap={0}/old={0}/new",
    "--settings=typo --remap={0}/old={0}/new",
    "--remap={0}/old={0}/new --settings=typo",
    "--settings=off",
])
def test_a_report_takes_the_later_or_closer_rule(moved, options):
    shutil.copy(moved / "new/phases", ".")
    Path("typo").write_text(f"remap {moved}/old=/typo\n")
    Path("off").write_text(f"remap {moved}/old={moved}/new\noff remap {moved}/old=/typo\n")
    run("db", "build", moved / "measurements")
    shown = report("source", "--function", "first", *options.format(moved).split())
    assert [row["text"] for row in shown] == (PROGRAMS / "phases.c").read_text().splitlines()
