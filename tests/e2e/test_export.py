"""db export: each format is read back, and given to its real consumer where there is one."""

import collections
import json
import os
import random
import re
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from pytest import approx

from harness import (cost, info, need, need_papi, own_costs, program, real_database, report, rows,
                     run, unavailable)
from hpc_reader import Database
from pinned_files import unpack
from screen import Screen

SVG = "{http://www.w3.org/2000/svg}"
FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
ODD_NAMES = ["operator<<", 'a"b', "=cmd()", "esc\x1b[31m", "a&amp b", "]]></title><script>x()",
             "back\\N\\", "größe", "it's", "@x", "{a|b}", "bad\udcff"]
SHOWN_NAMES = [name.replace("\x1b", "\\x1b").replace("\udcff", "\\xff") for name in ODD_NAMES]


def export(*arguments):
    return run("db", "export", *arguments).stdout


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    run("measure", "-t", "-eusertime", "-ewalltime", program("phases.c"), "first:0.1", "sleep:0.05",
        "thread:0.05", "child:0.05", "second:0.05", cwd=folder)
    run("db", "build", cwd=folder)
    return folder / "database"


@pytest.fixture
def stacks():
    """Random recursive stacks in the file `stacks`."""
    generator, counts = random.Random(7), collections.Counter()
    for _ in range(200):
        frames = generator.choices(["a", "b", "c", "rare"], [9, 9, 9, 0.5],
                                   k=generator.randrange(6))
        counts[("main", *frames)] += generator.randrange(1, 40)
    Path("stacks").write_text("".join(f"{';'.join(s)} {n}\n" for s, n in counts.items()))
    return counts


def test_folded_stacks_read_back_exactly(measured, stacks):
    assert sorted(export("folded", "stacks").splitlines()) == sorted(
        Path("stacks").read_text().splitlines())
    result = run("db", "export", "folded", "--metric", "wall time", "-o", "out", measured)
    assert result.stdout == "" and "a count of 1 is 0.000000001 s of wall time" in result.stderr
    assert own_costs("samples", "out") == {
        path: seconds * 10**9 for path, seconds in own_costs("wall time", measured).items()}
    assert re.search(r";first;.*loop at work\.h:\d+", export("folded", "--loops", measured))


def test_flamegraph_pl_draws_our_folded_stacks(stacks):
    if not FLAMEGRAPH.exists():
        unavailable("flamegraph.pl is not installed")
    result = run("perl", FLAMEGRAPH, input=export("folded", "stacks"))
    assert result.stderr == "" and f"main ({sum(stacks.values()):,} samples" in result.stdout


def flame_frames(svg):
    """The name, left edge, width and height above the lowest of each frame."""
    groups = ElementTree.fromstring(svg).findall(f"{SVG}g")
    floor = float(groups[0].find(f"{SVG}rect").get("y"))
    return [(group.find(f"{SVG}title").text.rsplit(" (", 1)[0], float(box.get("x")),
             float(box.get("width")), floor - float(box.get("y")))
            for group in groups for box in group.findall(f"{SVG}rect")]


def test_a_flame_graph_has_each_frame_on_its_caller_at_its_width(stacks):
    svg = export("flamegraph", "--min-percent=0", "stacks")
    frames, found, below = flame_frames(svg), {}, []
    for name, left, width, height in frames:
        below = [each for each in below if each[3] < height]
        assert not below or below[-1][1] <= left + 0.02 <= sum(below[-1][1:3]) - width + 0.04
        below.append((name, left, width, height))
        found[tuple(each[0] for each in below[1:])] = width / frames[0][2]
    expected = collections.Counter()
    for stack, count in stacks.items():
        expected.update({stack[:depth]: count / stacks.total() for depth in range(len(stack) + 1)})
    assert found == approx(dict(expected), abs=1e-5)
    assert not re.search(r"href|src=|url\(|@import", svg)
    pruned = export("flamegraph", "--min-percent=5", "stacks")
    assert len(flame_frames(pruned)) == sum(share >= 0.05 for share in expected.values())
    assert "under 5% are left out" in pruned
    assert "at least" in pruned and "at least" not in svg  # before the share that a search finds
    need("rsvg-convert")
    assert run("rsvg-convert", "-o", "picture.png", input=svg).stderr == ""


def graphviz(*arguments):
    """The lines that Graphviz draws in each node, and on each edge by its nodes' names."""
    need("dot")
    result = run("dot", "-Tjson", input=export("dot", *arguments))
    assert result.stderr == ""
    graph = json.loads(result.stdout)
    nodes, edges = ([[op["text"].strip() for op in each["_ldraw_"] if op["op"] == "T"]
                     for each in graph.get(key, [])] for key in ("objects", "edges"))
    return {lines[0]: lines[1:] for lines in nodes}, {
        (nodes[edge["tail"]][0], nodes[edge["head"]][0]): lines[0]
        for edge, lines in zip(graph.get("edges", []), edges)}


def test_the_call_graph_counts_recursion_once_and_is_pruned(stacks):
    functions, calls, own = collections.Counter(), collections.Counter(), collections.Counter()
    for stack, count in stacks.items():
        functions.update(dict.fromkeys(stack, count))
        calls.update(dict.fromkeys(zip(stack, stack[1:]), count))
        own[stack[-1]] += count
    nodes, edges = graphviz("--min-percent=0", "stacks")
    assert {name: int(lines[0].split(",")[0]) for name, lines in nodes.items()} == functions
    assert all(nodes[name][1].startswith(f"own {count},") for name, count in own.items())
    assert {pair: int(label.split(",")[0]) for pair, label in edges.items()} == calls
    nodes, edges = graphviz("--min-percent=10", "stacks")
    assert "rare" in functions and set(nodes) == {"main", "a", "b", "c"} and len(edges) == 12


def trace_events(*arguments):
    return json.loads(export("perfetto", *arguments), parse_float=Decimal)["traceEvents"]


def time_by_stack(events):
    """Microseconds, by thread and stack. The slices must nest."""
    times, stacks = collections.Counter(), collections.defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        stack = stacks[event["tid"]]
        while stack and stack[-1]["ts"] + stack[-1]["dur"] <= event["ts"]:
            stack.pop()
        names = tuple(each["name"] for each in stack)
        if stack:
            assert 0 <= event["ts"] - stack[-1]["ts"] <= stack[-1]["dur"] - event["dur"]
            times[event["tid"], names] -= event["dur"]
        times[event["tid"], names + (event["name"],)] += event["dur"]
        stack.append(event)
    return dict(+times)


def test_the_trace_events_of_known_samples():
    samples = [(1, "f"), (2, "f"), (3, "g"), (9, "g")]
    Path("script").write_text("".join(f"app 7/7 5.00{time}: 1000000 cpu-clock:\n\t1 {name} (/a)\n"
                                      "\t2 main (/a)\n\n" for time, name in samples))
    events = trace_events("script")
    assert [event["args"]["name"] for event in events[:2]] == ["app, pid 7", "thread 0 (tid 7)"]
    assert [(event["name"], event["ts"], event["dur"]) for event in events[2:]] == [
        ("main", 0, 3000), ("f", 0, 2000), ("g", 2000, 1000), ("main", 8000, 1000),
        ("g", 8000, 1000)]
    assert time_by_stack(trace_events("--time=0.0015:0.0085", "script")) == {
        (1, ("main", "f")): 500, (1, ("main", "g")): 1500}


@pytest.mark.parametrize("name", ["cuda-loops", "lammps-imbalanced"])
def test_the_trace_events_of_a_real_trace(name):
    original, expected, found = Database(real_database(name)), *(collections.Counter()
                                                                 for _ in "ab")
    for thread in original.threads:
        for (time, id), (end, _) in zip(thread.trace, thread.trace[1:]):
            if id:
                expected[original.contexts[id].frames] += Decimal(end - time) / 1000
    for (_, stack), time in time_by_stack(trace_events(original.folder)).items():
        found[stack[stack[0].startswith("<"):]] += time
    assert found == expected


def counters(*arguments):
    tracks = collections.defaultdict(list)
    for event in trace_events(*arguments):
        if event["ph"] == "C":
            tracks[event["tid"], event["name"]].append((event["ts"], event["args"]["value"]))
    return dict(tracks)


def test_counters_start_a_time_range_with_the_values_in_force():
    unpack()
    whole = counters("trace")
    assert {" a second" in name for _, name in whole} == {True, False}
    times = sorted({time for points in whole.values() for time, _ in points})
    middle = times[len(times) // 2]
    for start, end in [(30000, 60000), (middle, times[-1]), (middle + 1, middle + 2)]:
        expected = {key: [(start, value) for time, value in points if time <= start][-1:] +
                    [(time, value) for time, value in points if start < time <= end]
                    for key, points in whole.items() if points[-1][0] >= start}
        found = counters(f"--time={start / 10**6}:{end / 10**6}", "trace")
        assert found and found == {key: points for key, points in expected.items() if points}


def test_tracks_become_counters_and_are_missed_in_hpctoolkit():
    need_papi()
    run("measure", "-t", "-ehwcsamp:perf::PAGE-FAULTS", program("phases.c"), "pages:20000")
    points = [(event["ts"], event["args"]["value"]) for event in trace_events("measurements")
              if event["ph"] == "C"]
    area = sum(float(end - time) * float(rate) / 10**6
               for (time, rate), (end, _) in zip(points, points[1:]))
    assert area == approx(int(report("tracks", "measurements")[-1]["value"]), rel=0.001)
    assert "tracks were left out" in run("db", "export", "hpctoolkit", "measurements").stderr


@pytest.mark.parametrize("name", ["small", "openmp-loops", "cuda-loops"])
def test_hpcprof_itself_passes_the_checks_that_our_exports_must(name):
    database = Database(real_database(name))
    # Not in lex_aware, where its threads count a loop's inner loops and its sums do not.
    database.check_copies_agree(["point", "function", "execution"])
    database.check_scopes(["function"])


def test_a_measurement_as_an_hpctoolkit_database(measured):
    assert "wrote hpctoolkit-database" in run("db", "export", "hpctoolkit", measured).stderr
    database = Database("hpctoolkit-database")
    database.check_copies_agree()
    database.check_scopes()
    assert len({tuple(thread.ids.items()) for thread in database.threads}) == 3
    assert list(database.metrics) == ["CPUTIME (sec)", "REALTIME (sec)"]
    first = sum(seconds for path,
                seconds in database.own_costs(database.threads[0], "CPUTIME (sec)").items()
                if "first" in path)
    assert first == approx(cost(report("functions", measured), "first"), abs=1e-9)
    (copy,) = [path for path in database.copies if path.endswith("phases.c")]
    assert (database.folder / copy).read_bytes() == Path(copy.removeprefix("src")).read_bytes()
    taxonomy = yaml.safe_load((database.folder / "metrics/default.yaml").read_text())
    for root in taxonomy["roots"]:
        for cost_kind in root["variants"]["Sum"]["formula"].values():
            assert all(each["scope"] in database.sums[each["metric"]]
                       for each in cost_kind.values())
    for metric in ("cpu time", "wall time"):
        assert own_costs(metric, database.folder) == own_costs(metric, measured)
    for view in ("lines", "loops"):
        ours, again = ({(row["name"], row["line"], row["cpu time (I)"], row["wall time (E)"])
                        for row in report(view, each)} for each in (measured, database.folder))
        assert again == ours
    assert time_by_stack(trace_events(database.folder)) == time_by_stack(trace_events(measured))
    assert [metric["unit"] for metric in info(database.folder)["metrics"]] == ["s", "s"]


def test_a_selection_as_an_hpctoolkit_database(measured):
    selection = ["--thread=0", "--time=0.02:0.12"]
    export("hpctoolkit", "-o", "part/", *selection, measured)
    Database("part").check_copies_agree()
    assert own_costs("cpu time", "part") == own_costs("cpu time", *selection, measured)
    assert info("part")["duration_s"] == approx(0.1, abs=0.02)


def test_every_clock_is_exported_as_seconds():
    Path("script").write_text("".join(f"app 7 1.00{i}: {i}000000 {event}:\n\t1 main (/a)\n\n"
                                      for i, event in enumerate(["cpu-clock", "task-clock"], 1)))
    export("hpctoolkit", "-o", "again", "script")
    assert list(Database("again").metrics) == ["CPUTIME (sec)", "task-clock (sec)"]
    assert [(each["name"], each["unit"], each["total"]) for each in info("again")["metrics"]] == [
        ("cpu-clock", "s", 0.001), ("task-clock", "s", 0.002)]


@pytest.mark.parametrize("name", ["files", "gpu", "mpi"])
def test_metrics_read_back_with_their_units(name):
    unpack()
    export("hpctoolkit", "-o", "again", name)
    ours, again = ({each["name"]: (each["unit"], each["total"])
                    for each in info(database)["metrics"] if each["total"]}
                   for database in (name, "again"))
    assert again == ours


def test_an_export_of_a_part_says_so():
    unpack()
    selection, words = ["--thread=0", "--time=0.03:0.06"], "thread 0, time 0.03:0.06"
    for format in ("flamegraph", "dot"):
        assert f"with {words}" in export(format, *selection, "trace")
    assert json.loads(export("perfetto", *selection, "trace"))["otherData"] == {"selection": words}
    assert "otherData" not in json.loads(export("perfetto", "trace"))
    export("hpctoolkit", "-o", "part", *selection, "trace")
    export("hpctoolkit", "-o", "whole", "trace")
    assert f"- Selection: {words}" in Database("part").description.splitlines()
    assert "Selection" not in Database("whole").description
    assert set(info("part")["notes"]) - set(info("whole")["notes"]) == {
        f"this is a part of a profile, exported with {words}"}


def entries(folder):
    """The entry point of each outermost frame."""
    contexts = Database(folder).contexts
    return {each.frames[0]: contexts[each.parent].entry for each in contexts.values()
            if each.frames and not contexts[each.parent].parent}


def test_what_only_other_threads_run_is_filed_under_application_thread():
    samples = [(7, "main"), (8, "start_thread"), (7, "clone"), (8, "clone"), (9, "start_thread")]
    Path("script").write_text("".join(f"app 7/{tid} 1.00{i}: 1000000 cpu-clock:\n\t1 f (/a)\n"
                                      f"\t2 {name} (/a)\n\n"
                                      for i, (tid, name) in enumerate(samples)))
    for folder, selection in ("whole", []), ("part", ["--thread=1"]):
        export("hpctoolkit", "-o", folder, *selection, "script")
        assert entries(folder) == {"main": "main thread", "clone": "main thread",
                                   "start_thread": "application thread"}
        assert own_costs("cpu-clock", folder) == own_costs("cpu-clock", *selection, "script")


def test_the_entry_points_of_measured_threads():
    unpack()
    for name in ("trace", "omp"):
        export("hpctoolkit", "-o", f"{name}.hpc", name)
        assert own_costs("cpu time", f"{name}.hpc") == own_costs("cpu time", name)
    found = entries("trace.hpc")
    assert (found["_start"], found["in_thread"]) == ("main thread", "application thread")
    assert entries("omp.hpc")["_start"] == "main thread"


def test_files_of_folded_stacks_and_gpu_streams_are_not_application_threads():
    unpack()
    Path("a").write_text("first 1\n")
    Path("b").write_text("second 1\n")
    run("db", "build", "-o", "both", "a", "b")
    export("hpctoolkit", "-o", "files.hpc", "both")
    assert entries("files.hpc") == {"first": "main thread", "second": "main thread"}
    export("hpctoolkit", "-o", "gpu.hpc", "--filter=self:[!fw]*", "gpu")
    found = entries("gpu.hpc")  # `first` is a kernel
    assert (found["first"], found["work_beside"]) == ("main thread", "application thread")


def test_cost_that_a_filter_leaves_at_the_root_keeps_a_name():
    Path("stacks").write_text("main 3\nmain;f 4\n")
    assert export("folded", "--filter=self:main", "stacks") == "<filtered out> 3\nf 4\n"
    export("hpctoolkit", "-o", "again", "--filter=self:main", "stacks")
    Database("again").check_scopes()
    assert own_costs("samples", "again") == {("<filtered out>",): 3, ("f",): 4}


@pytest.mark.parametrize("name", ["cuda-loops", "mpi-cpi", "openmp-loops"])
def test_a_real_database_survives_the_round_trip(name):
    export("hpctoolkit", "--all-metrics", "-o", "again", real_database(name))
    original, again = Database(real_database(name)), Database("again")
    again.check_copies_agree()
    again.check_scopes()
    assert sorted(map(str, (thread.ids for thread in again.threads))) == sorted(
        map(str, (thread.ids for thread in original.threads)))
    for view in ("top-down", "threads"):
        assert report(view, "--all-metrics", "again") == report(view, "--all-metrics",
                                                                original.folder)


@pytest.fixture
def odd():
    """A traced profile in the file `odd`, with one function for each odd name."""
    Path("odd").write_bytes("".join(
        f"app 7 1.{i + 10}: 10000000 cpu-clock:\n\t1 {name}+0x1 (/lib/x.so)\n\n"
        for i, name in enumerate(ODD_NAMES)).encode(errors="surrogateescape"))


def test_odd_names_stay_text_in_every_format(odd):
    expected = sorted(SHOWN_NAMES)
    assert sorted(line.rsplit(" ", 1)[0]
                  for line in export("folded", "odd").splitlines()) == expected
    svg = export("flamegraph", "odd")
    assert sorted(frame[0] for frame in flame_frames(svg)[1:]) == expected
    assert len(ElementTree.fromstring(svg).findall(f".//{SVG}script")) == 1
    assert sorted(graphviz("odd")[0]) == expected
    assert sorted(event["name"] for event in trace_events("odd") if event["ph"] == "X") == expected
    export("hpctoolkit", "-o", "again", "odd")
    assert sorted({c.frames[0] for c in Database("again").contexts.values()
                   if c.frames}) == expected
    table = json.loads(run("db", "report", "functions", "--format=json", "odd").stdout)
    assert sorted(row["name"] for row in table) == expected
    table = rows(run("db", "report", "functions", "--format=csv", "odd").stdout)
    assert sorted(row["name"] for row in table) == sorted(
        "'" * (name[0] in "=@") + name for name in SHOWN_NAMES)


def test_odd_names_stay_text_on_the_terminal(odd):
    text = run("db", "report", "top-down", "odd").stdout
    assert "\x1b" not in text and all(name in text for name in SHOWN_NAMES)
    with Screen("tview", "odd") as screen:
        screen.press("-", "g", "+")
        screen.shows(*SHOWN_NAMES)


def test_names_that_folded_stacks_cannot_hold_are_changed_visibly():
    Path("script").write_text("app 7 1.5: 3 cycles:\n\t1 [u8; 4] (/a)\n\t2 # first (/a)\n\n")
    assert export("folded", "script") == "\\x23 first;[u8: 4] 3\n"


@pytest.mark.parametrize("arguments,status,cause", [
    ([], 2, "folded, flamegraph, dot, perfetto, hpctoolkit"),
    (["flamgraph"], 2, "did you mean flamegraph?"),
    (["perfetto", "--metric=samples", "stacks"], 2, "--metric does not apply to perfetto"),
    (["hpctoolkit", "-o", "-", "stacks"], 2, "-o - does not apply"),
    (["dot", "--metric=cycles", "stacks"], 1, "there is no metric 'cycles'"),
    (["perfetto", "-o", "kept", "stacks"], 1, "has no trace"),
    (["folded", "-o", "./stacks", "stacks"], 1, "is the input"),
    (["folded", "-o", "none/out", "stacks"], 1, "none/out: cannot be written: No such file"),
    (["folded", "-o", "/dev/full", "stacks"], 1, "No space left"),
    (["folded", "-o", "folder", "stacks"], 1, "folder: cannot be written"),
    (["hpctoolkit", "-o", "folder", "stacks"], 1, "folder: exists"),
    (["hpctoolkit", "-o", "kept", "stacks"], 1, "kept: exists"),
])
def test_a_failure_names_its_cause_and_changes_nothing(stacks, arguments, status, cause):
    Path("folder").mkdir()
    Path("folder/.hidden").touch()
    Path("kept").write_text("precious")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    result = run("db", "export", *arguments, status=status)
    assert cause in result.stderr and result.stdout == ""
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


@pytest.mark.parametrize("format", ["flamegraph", "hpctoolkit"])
def test_a_full_disk_leaves_no_part_of_an_export(stacks, format):
    run("db", "build", "stacks")
    result = run("bash", "-c", f"ulimit -f 4; db export {format} -o out", status=1)
    assert "File too large" in result.stderr and sorted(os.listdir()) == ["database", "stacks"]
