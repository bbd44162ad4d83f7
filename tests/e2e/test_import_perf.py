"""The output of `perf script`, and perf.data by way of perf."""

import os
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

from harness import (cost, info, need, own_costs, paths, program, refusal, report, run,
                     unavailable)
from screen import Screen

SCRIPT = """\
# ========
# captured on    : Fri Dec 25 16:03:04 2026
# hostname : node7
# cmdline : perf record -g ./app
# ========
#
my app 2 10/12 [001] 100.001000:    1000000 cpu-clock:u:
\t            11a0 std::map<int, int>::find(int const&) const+0x10 (inlined)
\t            11a0 (anonymous namespace)::f()+0x20 (/opt/my (old) dir/app)
\t            1200 main+0x5 (/opt/my (old) dir/app)

my app 2 10/10 [000] 100.002000:    1000000 cpu-clock:u:
\tffffffff81000000 [unknown] ([kernel.kallsyms])
\t            1200 main+0x5 (/opt/my (old) dir/app)

my app 2 10/10 [000] 100.001000:    1000000 cpu-clock:u:
\t            1200 main+0x5 (/opt/my (old) dir/app)

my app 2 10/10 [000] 100.002500: PERF_RECORD_LOST lost 3
my app 2 10/10 [000] 100.010000:    1000000 cpu-clock:u:
\t            1200 main+0x5 (/opt/my (old) dir/app)

my app 2 10/10 [000] 100.010000:         25 page-faults:
\t            1200 main+0x5 (/opt/my (old) dir/app)

"""
FIND = "std::map<int, int>::find(int const&) const"
KERNEL = "[kernel.kallsyms]@0xffffffff81000000"
MS = Decimal("0.001")


@pytest.mark.parametrize("change", [
    lambda text: text, lambda text: text.replace("\n", " \r\n"), lambda text: text.rstrip(),
    lambda text: text.replace("\t", " " * 8)], ids=["as printed", "crlf", "unended", "spaces"])
def test_names_threads_times_and_events(change):
    Path("script").write_bytes(change(SCRIPT).encode())
    run("db", "build", "script")
    run("db", "check")
    assert own_costs("cpu-clock:u") == {("main",): 2 * MS, ("main", KERNEL): MS,
                                        ("main", "(anonymous namespace)::f()", FIND): MS}
    assert own_costs("page-faults") == {("main",): 25}
    assert {(row["kind"], row["module"]) for row in report("functions") if row["name"] == FIND} == {
        ("inline", "app")}
    assert [list(row.values()) for row in report("threads")] == [
        ["node7", "0", "10", "0", "0.003", "25", "my app 2", "tid 10"],
        ["node7", "0", "10", "1", "0.001", "0", "my app 2", "tid 12"]]
    summary = info()
    assert (summary["samples"], summary["lost_samples"], summary["duration_s"]) == (5, 3, 0.01)
    assert own_costs("cpu-clock:u", "--time", "0.0015:0.009") == {("main", KERNEL): MS / 2}


OTHER_FIELDS = {  # the text, a metric and its costs
    "no callers": (
        "app 7 1.5: 40 cycles: 401000 f+0x1 (/app)\napp 7 1.6: 2 cycles: 401000 g (/app)\n",
        "cycles", {("f",): 40, ("g",): 2}),
    "no period": ("app 7 [0] 1.5: cycles:\n\t10 f (/app)\n\t20 main (/app)\n\n",
                  "cycles", {("main", "f"): 1}),
    "no time": ("app 7 cycles:\n\t10 f (/app)\n\napp 7 cycles:\n\t10 f (/app)\n",
                "cycles", {("f",): 2}),
    "period alone": ("app 7 30 cycles:\n\t10 f (/app)\n", "cycles", {("f",): 30}),
    "no event": ("app 7/7 1.5:\n\t10 f\n\t20 main\n", "samples", {("main", "f"): 1}),
    "no frames": (":-1 -1 [3] 1.5: 5 cycles:\n\n", "cycles", {("<unknown procedure>",): 5}),
    "tracepoint": (
        "app 7 [0] 1.5: sched:sched_switch: prev_pid=7 ==> next=8 ffffffff81000000 pick "
        "([kernel])\n", "sched:sched_switch", {("pick",): 1}),
    "mode and code": ("app 7 U 1.5: 4 cycles: 401000 f (/app) insn: 48 89\n",
                      "cycles", {("f",): 4}),
    "symbol like a number": ("app 10 1.000000:  401234 add (/a)\n", "samples", {("add",): 1}),
}
SOURCE_LINES = (
    "app 7 1.5: 3 cycles:\n\t16 spin+0x1\n  work.h:27 (inlined)\n\t16 f+0x1 (/app)\n  a.c:30\n"
    "\t27 start+0x8\n  start.c:360 (inlined)\n\t13 _start (/app)\n  app[13]\n\n")


@pytest.mark.parametrize("text,metric,expected", OTHER_FIELDS.values(), ids=list(OTHER_FIELDS))
def test_other_choices_of_fields(text, metric, expected):
    Path("script").write_text(text)
    assert own_costs(metric, "script") == expected


def test_broken_stacks_missing_symbols_and_differences_of_times_are_noted():
    whole = "\t10 f (/app)\n\t20 main (/app)\n"
    broken = "\t10 [unknown] (/app)\n\tffffffffffffffff [unknown] ([unknown])\n"
    Path("script").write_text("".join(
        f"app 7 0.00{2 - i % 2}: 1 cycles:\n{broken if i % 4 else whole}\n" for i in range(20)))
    summary = info("script")
    assert (summary["partial_stacks"], summary["trace_records"]) == (15, 0)
    for part in ("75.0% of the stacks", "no symbol for 75.0%", "no timeline"):
        assert part in " ".join(summary["notes"])
    assert own_costs("cycles", "script") == {("main", "f"): 5, ("<partial stack>", "app@0x10"): 15}


def test_source_lines_give_lines_and_call_sites():
    Path("script").write_text(SOURCE_LINES)
    assert [(path[-1], row["kind"], row["call_line"])
            for path, row in paths(report("top-down", "script")) if path] == [
        ("_start", "function", ""), ("start", "function", ""), ("f", "function", "360"),
        ("spin", "inline", "30"), ("work.h:27", "line", "")]


@pytest.mark.parametrize("text,cause", [
    (SCRIPT.replace("\tffffffff81000000", "Warning:"), "line 13: 'Warning: [unknown]"),
    (SCRIPT[:-12], "line 24: "),
    (SCRIPT[:SCRIPT.rindex("main") + 3], "line 24: the file is cut short"),
    ("app 7\n\t            11a0 f (/app)\n", "line 1: 'app 7' is neither"),
    (SCRIPT[:SCRIPT.index("my app")], "has no samples"),
    ("app 7 1.5: 9999999999999999999 cycles:\n\n" * 2, "line 4: the periods add up"),
], ids=["stray line", "cut short", "cut in a name", "no time or event", "only a header",
        "overflow"])
def test_bad_text_is_refused_with_its_line(text, cause):
    Path("script").write_text(text)
    assert f"script: {cause}" in refusal("script")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    need("perf")
    path = tmp_path_factory.mktemp("perf") / "recording"
    result = run("perf", "record", "-o", path, "--no-buildid-cache", "-e", "cpu-clock:u", "-F500",
                 "-g", "--user-callchains", program("phases.c", "-fno-omit-frame-pointer"),
                 "first:0.2", "sleep:0.1", "second:0.1", "thread:0.1", status=None)
    if result.returncode:
        unavailable(f"perf cannot record here: {result.stderr}")
    return path


def test_perf_data_and_its_text_agree_with_perf_report(recording):
    listing = run("perf", "report", "-i", recording, "--stdio", "--no-children", "-g", "none",
                  "-F", "period,sym").stdout
    expected = {name: int(period) / 1e9
                for period, name in re.findall(r"^ +(\d+) +\[\.\] (\w+)", listing, re.MULTILINE)}
    Path("script").write_text(run("perf", "script", "-i", recording).stdout)
    for given in (recording, "script"):
        functions = report("functions", given)
        for name in ("first", "second", "in_thread"):
            assert cost(functions, name, "cpu-clock:u", "E") == approx(expected[name], abs=1e-9)
        assert len(report("threads", given)) == 2
    with Screen("tview", recording) as screen:
        screen.press("4")
        screen.shows("thread 1", "first", "second", "not running")


def test_what_perf_cannot_read_is_explained(recording):
    Path("cut").write_bytes(recording.read_bytes()[:200])
    assert refusal("cut").startswith("db: cut: ")
    with open(recording) as file:
        assert "only from a plain file" in refusal("-", stdin=file)
    Path("bin").mkdir()
    os.symlink(shutil.which("db"), "bin/db")
    assert "needs perf" in refusal(recording, env={"PATH": str(Path("bin").resolve())})
