"""db build, info and report: their formats, and bad input."""

import csv
import json
import os
import random
import re
import resource
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

from harness import PROGRAMS, cost, counts, info, mpirun, profile, program, report, rows, run
from pinned_files import PINNED, unpack

CODE_VIEWS = ["top-down", "bottom-up", "flat", "hot-path", "functions", "loops", "lines", "modules"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    run("measure", "-t", "-e", "usertime@4000", "-o", folder, program("phases.c"), "first:0.2",
        "sleep:0.3", "second:0.1", "thread:0.1")
    return folder


@pytest.fixture
def built(recorded):
    shutil.copytree(recorded, "measurements")
    run("db", "build")


@pytest.mark.parametrize("view", [*CODE_VIEWS, "threads"])
def test_csv_json_and_text_agree_with_the_contract(built, view):
    table = report(view)
    first = "host,rank,pid,thread,cpu time" if view == "threads" else (
        "depth,kind,name,file,line,module,cpu time (I),cpu time (E)")
    assert ",".join(table[0]).startswith(first)
    text = run("db", "report", view, "--format=json").stdout
    objects = json.loads(text, parse_float=str, parse_int=str)
    assert [{key: value or "" for key, value in row.items()} for row in objects] == table
    for width in (50, 80, 200):
        lines = run("db", "report", view, env={"COLUMNS": str(width)}).stdout.splitlines()
        assert 2 < len(lines) < 80 and max(map(len, lines)) <= width


def test_every_view_has_exactly_the_same_total(built):
    summary = json.loads(run("db", "info", "--format", "json").stdout, parse_float=Decimal)
    assert list(summary)[:8] == ["format_version", "ranks", "threads", "contexts", "samples",
                                 "partial_stacks", "lost_samples", "trace_records"]
    total = summary["metrics"][0]["total"]
    for view in ("top-down", "bottom-up", "flat", "hot-path"):
        assert Decimal(report(view)[0]["cpu time (I)"]) == total
    frames = [row for row in report("top-down") if row["kind"] in ("function", "inline")]
    for table in (report("functions"), report("lines"), report("modules"), frames):
        assert sum(Decimal(row["cpu time (E)"]) for row in table) == total
    assert sum(Decimal(row["cpu time"]) for row in report("threads")) == total


def test_selections_by_thread_and_time(built):
    assert cost(report("functions", "--thread", "1"), "first") == 0
    assert cost(report("functions", "--thread", "1"), "in_thread") == approx(0.1, abs=0.01)
    assert report("flat", "--time", "0:") == report("flat", "--rank", "0") == report("flat")
    early, late = report("functions", "--time", ":0.45"), report("functions", "--time", "0.45:")
    assert cost(early, "second") == 0 and cost(early, "first") > 0
    whole = report("functions")
    for name in ("first", "second"):
        assert cost(early, name) + cost(late, name) == approx(cost(whole, name), abs=1e-9)


@pytest.mark.parametrize("command,status,words", [
    (["report", "nonsense"], 2, "top-down"),
    (["report", "topdown"], 2, "did you mean top-down"),
    (["report", "flat", "--rank", "3-1"], 2, "0,4-7"),
    (["report", "flat", "--rank", "5"], 1, "report threads"),
    (["report", "flat", "--time", "2:1"], 2, "ends before"),
    (["report", "flat", "--time", "900:"], 1, "after the run"),
    (["report", "flat", "--format", "xml"], 2, "csv"),
    (["report", "flat", "--metric", "cycles"], 1, "'cpu time'"),
    (["report", "flat", "missing"], 1, "db build"),
    (["info", "empty"], 1, "is empty"),
    (["info", "other"], 1, "neither a database"),
    (["build", "missing"], 1, "No such file"),
    (["build", "empty"], 1, "measure ./app"),
    (["build", "other/file"], 1, "measure ./app"),
    (["build", "database"], 1, "already"),
    (["build", "-o", "other"], 1, "left alone"),
    (["build", "-o", "other/file"], 1, "left alone"),
    (["build", "-o", "measurements"], 1, "left alone"),
    (["build", "-j", "0"], 2, "from 1"),
    (["biuld"], 2, "did you mean build"),
])
def test_bad_input_names_the_cause_and_changes_nothing(built, command, status, words):
    os.mkdir("empty")
    os.mkdir("other")
    Path("other/file").write_text("precious")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    result = run("db", *command, status=status)
    assert words in result.stderr and result.stdout == ""
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_time_range_needs_a_trace():
    profile(program("phases.c"), "first:0.05")
    assert "-t" in run("db", "report", "flat", "--time", "0:1", status=1).stderr


def test_the_newest_run_is_built_and_the_old_database_kept(built):
    before = report("flat")
    run("measure", program("phases.c"), "kernel:0.05")
    assert "database.old" in run("db", "build", "-o", "database/").stderr
    assert report("flat", "database.old") == before
    assert cost(report("functions"), "in_kernel") > 0 == cost(report("functions"), "first")
    for folder in ("database", "database.old"):
        Path(folder, "mine.txt").write_text("notes")
        assert "mine.txt" in run("db", "build", status=1).stderr
        os.remove(Path(folder, "mine.txt"))


def test_a_failed_build_leaves_the_database_and_no_draft(built):
    before = report("flat")
    run("db", "build", status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert sorted(os.listdir()) == ["database", "measurements"] and report("flat") == before


def test_builds_are_identical_and_an_input_counts_once(built):
    (folder,) = Path("measurements").iterdir()
    run("db", "build", "-j1", "--no-cache", "-o", "again", "measurements", folder.resolve())
    assert Path("again/columns.bin").read_bytes() == Path("database/columns.bin").read_bytes()
    assert report("top-down", "measurements") == report("top-down")


@pytest.mark.parametrize("name", sorted(path.stem for path in PINNED.glob("*.expected")))
def test_released_files_give_their_reports(name):
    """The runs' binaries are gone, so their lines come from the structure files."""
    unpack()
    run("db", "check", name)
    _, *parts = re.split(r"^== (.*)\n", (PINNED / f"{name}.expected").read_text(), flags=re.M)
    for view, text in zip(parts[::2], parts[1::2]):
        expected = [list(row.items()) for row in rows(text)]
        assert [list(row.items())[:len(expected[0])]
                for row in report(*view.split(), name)] == expected


def test_released_columns_and_keys_keep_their_names_and_places():
    unpack()
    for command, names in json.loads((PINNED / "names.json").read_text()).items():
        if command.startswith("info"):
            given = list(json.loads(run("db", *command.split(), "--format=json").stdout))
        else:
            given = next(csv.reader(run("db", *command.split(), "--format=csv").stdout.split("\n")))
        assert given[:len(names)] == names, command


def test_a_program_that_died_before_any_sample_is_not_told_to_work_more():
    run("measure", "-e", "usertime@1", "sh", "-c", "kill -TERM $$", status=None)
    assert "was killed by SIGTERM before the first" in run("db", "build", status=1).stderr


def test_a_newer_format_is_refused_by_number(built):
    manifest = Path("database/manifest.xml")
    manifest.write_text(manifest.read_text().replace('version="1">', 'version="7">'))
    assert "format 7" in run("db", "info", status=1).stderr
    (log,) = Path("measurements").rglob("*.log")
    log.write_bytes(log.read_bytes()[:8] + b"\x09" + log.read_bytes()[9:])
    assert "format 9" in run("db", "build", status=1).stderr


def test_a_damaged_log_costs_only_its_own_samples(built):
    samples = info()["samples"]
    (log,) = Path("measurements").rglob("*.log")
    whole = log.read_bytes()
    log.with_name("junk.log").write_bytes(b"junk")
    assert info("measurements")["samples"] == samples
    assert "junk.log" in info("measurements")["notes"][0]
    trace = next(at for at in range(4096, len(whole), 4096) if whole[at:at + 5] == b"text\x02")
    for damaged in (whole[:trace + 4096], whole[:trace + 99] + b"\xee\xee" + whole[trace + 101:]):
        log.write_bytes(damaged)
        summary = info("measurements")
        assert 0 < summary["samples"] < samples == summary["samples"] + summary["lost_samples"]
        assert any("damaged" in note for note in summary["notes"])


def test_random_damage_to_a_log_never_crashes():
    unpack()
    os.rename("trace", "measurements")
    (log,) = Path("measurements").rglob("*.log")
    whole, generator = log.read_bytes(), random.Random(1)
    for _ in range(25):
        damaged = bytearray(whole)
        for page in generator.sample(range(0, len(whole), 4096), 3):
            damaged[page + generator.randrange(300)] = generator.randrange(256)
        log.write_bytes(damaged)
        result = run("db", "check", "measurements", status=None)
        assert result.returncode == 0 or result.returncode == 1 and "measurements" in result.stderr


def test_hostile_names_stay_text():
    name = '=a,"b" \x1b[2J<é>'
    shutil.copy(PROGRAMS / "work.h", ".")
    shutil.copy(PROGRAMS / "phases.c", f"{name}.c")
    run("gcc", "-O2", "-g", "-pthread", f"./{name}.c", "-o", name)
    outputs = [run("measure", f"./{name}", "first:0.05").stderr, run("db", "build").stderr,
               run("db", "info").stdout, run("tview").stdout]
    for form in ("text", "csv", "json"):
        outputs += [run("db", "report", v, "--format", form).stdout for v in ("flat", "threads")]
    assert not any(re.search("[\x00-\x09\x0b-\x1f]", text) for text in outputs)
    shown = name.replace("\x1b", "\\x1b")
    assert shown in [row["name"] for row in json.loads(outputs[-2])]
    assert f"'{shown}" in [row["name"] for row in rows(outputs[-4])]


FAULTS, MAJOR, CLOCK = "perf::PAGE-FAULTS", "perf::MAJOR-FAULTS", "perf::TASK-CLOCK"


def measure_each(*events):
    """Makes a run with each list of counters, or with CPU time for None. Returns their folders."""
    if not counts(FAULTS):
        pytest.skip("perf events cannot be counted here")
    for i, names in enumerate(events):
        run("measure", "-q", "-o", f"run{i}", "-e", names or "usertime", program("phases.c"),
            "pages:2000", "first:0.2")
    return [f"run{i}" for i in range(len(events))]


@pytest.mark.parametrize("events, has_ratio, partial", [
    ([f"{FAULTS},{MAJOR}", FAULTS], False, [MAJOR]),
    ([MAJOR, FAULTS], False, [MAJOR, FAULTS]),
    ([f"{FAULTS},{MAJOR}", CLOCK], True, [FAULTS, MAJOR, CLOCK]),
    ([f"{FAULTS},{MAJOR}", f"{MAJOR},{FAULTS}"], True, []),
])
def test_a_ratio_needs_counters_of_the_same_runs(events, has_ratio, partial):
    run("db", "build", *measure_each(*(f"hwcsamp:{names}" for names in events)))
    assert ("major fault rate (I)" in report("functions")[0]) == has_ratio
    notes = " ".join(note for note in info()["notes"] if "only 1 of the 2 runs" in note)
    assert sorted(re.findall("'(.*?)'", notes)) == sorted(partial)


def test_a_run_without_cpu_time_has_none_that_is_missing():
    run("db", "build", *measure_each(None, f"hwc:{CLOCK}"))
    assert cost(report("functions"), "<not measured>") == 0
    assert not [note for note in info()["notes"] if "<not measured>" in note]


def test_missing_cpu_time_is_that_of_the_runs_that_measured_it():
    others = measure_each(f"hwc:{CLOCK}")
    run("measure", "-q", "-o", "own", "sh", "-c", '"$0" first:0.1; env -i "$0" first:0.2; :',
        program("phases.c"))
    run("db", "build", "own")
    alone = cost(report("functions"), "<not measured>")
    run("db", "build", "own", *others)
    assert cost(report("functions"), "<not measured>") == alone > 0


def test_unlike_runs_give_the_same_on_several_ranks():
    runs = measure_each(None, f"hwcsamp:{FAULTS},{MAJOR}", f"hwc:{FAULTS}")
    run("db", "build", "-j1", *runs)
    alone = info()["notes"], info()["metrics"], report("functions")
    run(*mpirun(3), "db", "build", *runs, env={"ASAN_OPTIONS": "detect_leaks=0"})  # MPI leaks
    assert (info()["notes"], info()["metrics"], report("functions")) == alone
