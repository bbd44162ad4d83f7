"""HPCToolkit's databases of version 4: real ones, and ones written from the specification."""

import collections
import json
import os
import random
import shutil
import struct
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

import hpc_writer as hpc
from harness import info, own_costs, paths, real_database, refusal, report, run
from hpc_reader import Database
from hpc_writer import Context, Thread, call, entry, line, loop, write_database
from screen import Screen

REAL = ["small", "openmp-loops", "cuda-loops", "mpi-cpi", "lammps-imbalanced", "lammps-16-ranks"]
TIME = "CPUTIME (sec)"
START = 1700000000 * 10**9
ENTRY_FRAMES = ("<main thread>", "<application thread>", "<partial stack>")


def outermost_costs(tree, metric, name_of):
    """Inclusive costs by name, with recursion counted once."""
    costs, names = collections.Counter(), []
    for row in tree:
        del names[int(row["depth"]):]
        if name_of(row) not in names:
            costs[name_of(row)] += float(row[f"{metric} (I)"])
        names.append(name_of(row))
    return costs


def function_name(row):
    return row["kind"] in ("function", "inline") and row["name"]


def loop_name(row):
    return row["kind"] == "loop" and f"{Path(row['file']).name}:{row['line'] or 0}"


@pytest.mark.parametrize("name", [*REAL, "mpi-cpi-xml"])
def test_a_real_database_has_its_expected_values(name):
    expected = json.loads(real_database(f"{name}.expected.json").read_text())
    run("db", "build", real_database(name))
    run("db", "check")
    summary, tree, threads = info(), report("top-down"), report("threads")
    assert tree == report("top-down", real_database(name))
    assert summary["threads"] == expected.get("threads", 4)
    assert summary["trace_records"] == expected.get("trace", {}).get("records", 0)
    metrics = {key.removesuffix(" (I)"): each for key, each in expected["metrics"].items()}
    # The XML's expected values were added up from its six digits; the ranks' files are exact.
    error = 5e-6 if name.endswith("xml") else 1e-12
    assert {each["name"]: each["total"] for each in summary["metrics"]} == approx(
        {key: each["total"] for key, each in metrics.items()}, rel=error)
    for metric, values in metrics.items():
        largest = max(float(row[metric]) for row in threads)
        assert largest == approx(values.get("largest_thread_total", largest), rel=1e-12)
        for key, name_of in (("functions_inclusive", function_name),
                             ("loops_inclusive", loop_name)):
            costs, wanted = outermost_costs(tree, metric, name_of), values.get(key, {})
            assert {each: costs[each] for each in wanted} == approx(wanted, rel=error)


def without_entries(costs):
    merged = collections.Counter()
    for path, cost in costs.items():
        merged[path[path[0] in ENTRY_FRAMES:]] += float(cost)
    return dict(merged)


@pytest.mark.parametrize("name", ["openmp-loops", "mpi-cpi", "lammps-imbalanced"])
def test_every_thread_of_a_real_database_keeps_every_cost(name):
    original = Database(real_database(name))
    (metric,) = original.metrics
    for thread in original.threads:
        found = own_costs(metric, "--rank", thread.ids.get("RANK", 0), "--thread",
                          thread.ids["THREAD"], original.folder)
        assert without_entries(found) == approx(original.own_costs(thread, metric), abs=1e-9)


def test_the_large_database_becomes_small_and_loses_nothing():
    run("db", "build", real_database("lammps-16-ranks"))
    assert sum(path.stat().st_size for path in Path("database").iterdir()) <= 900_000
    run("db", "export", "hpctoolkit", "-o", "again")
    original, again = Database(real_database("lammps-16-ranks")), Database("again")

    def content(database):
        frames = {0: None, **{id: context.frames for id, context in database.contexts.items()}}
        return {tuple(thread.ids.items()): (
            {path: round(cost, 9)
             for path, cost in database.own_costs(thread, "REALTIME (sec)").items()},
            [(time, frames[id]) for time, id in thread.trace]) for thread in database.threads}

    assert content(again) == content(original)


def test_gpu_streams_have_their_own_rows_and_empty_metrics_are_hidden():
    folder = real_database("cuda-loops")
    assert [(row["thread"], row["label"]) for row in report("threads", folder)] == [
        ("0", ""), ("1", "GPUCONTEXT 1 GPUSTREAM 7")]
    assert info(folder)["hidden_metrics"] == 44
    assert {each["name"] for each in info("--all-metrics", folder)["metrics"]} == set(
        Database(folder).metrics)
    assert "GMSET (sec) (I)" not in report("functions", folder)[0]
    assert report("functions", "--all-metrics", folder)[0]["GMSET (sec) (I)"] == "0"
    assert "--all-metrics" in run("db", "report", "flat", "--metric=gmset", folder, status=1).stderr
    kernels = report("functions", "--time", "0:", "--thread", "1", folder)[0]
    assert (kernels["name"], kernels["trace time (E)"]) == ("kernmain()", "0.029794428")


def test_the_viewer_opens_a_real_database_where_the_work_is():
    with Screen("tview", real_database("lammps-imbalanced"), size=(100, 30)) as screen:
        screen.shows("PairLJCut::compute", "REALTIME (sec)", "has no line information")
        screen.press("4")
        screen.shows("4 quiet hidden", "rank 1", "PairLJCut::compute", "reverse_comm")


def random_tree(generator, depth=0):
    """The contents of a function: any nesting that the format allows."""
    def inner():
        return random_tree(generator, depth + 1)

    makers = [
        lambda: call(generator.choice("fgh"), *inner()),
        lambda: call(generator.choice("fgh"), *inner(), relation=hpc.INLINED),
        lambda: loop(generator.randrange(3), *inner()),
        lambda: line(generator.randrange(3), *inner()),
        lambda: Context(hpc.INSTRUCTION, hpc.ENCLOSED, point=("/bin/app", 7), children=inner(),
                        is_listed=generator.random() < 0.5),
        lambda: Context(hpc.INSTRUCTION, hpc.CALLED, point=("/lib/x.so", 0xab), children=inner()),
        lambda: Context(hpc.FUNCTION, hpc.CALLED, children=inner()),
        lambda: Context(hpc.LINE, hpc.CALLED, source=("/src/b.c", 9), children=inner()),
    ]
    return [generator.choice(makers)() for _ in range(generator.randrange(1, 4) * (depth < 5))]


def frames_by_context(top):
    frames = {top: ()}
    for context in top.walk():
        for child in context.children:
            name = (child.function[0] if child.function else "x.so+0xab" if child.point
                    else "<unknown procedure>")
            frames[child] = frames[context] + (name,) * (child.relation != hpc.ENCLOSED)
    return frames


@pytest.mark.parametrize("seed", range(4))
def test_random_databases_match_their_description(seed):
    generator = random.Random(seed)
    top = entry(call("main", *random_tree(generator)))
    frames = frames_by_context(top)
    contexts = list(frames)[1:]
    listed = [context for context in contexts if context.is_listed]
    metrics = {TIME: list(hpc.SCOPES), "BYTES": ["execution"], "LOCAL": ["point", "function"],
               "POINTS": ["point"]}
    amounts = {TIME: Decimal("0.000001"), "BYTES": 10**9 + 1, "LOCAL": Decimal("0.25"), "POINTS": 1}
    costs = [{(context, name): generator.randrange(1, 10**4) * amounts[name] for name in metrics
              for context in generator.choices(listed if name == "POINTS" else contexts, k=40)}
             for _ in range(3)]
    traces = [[(START + 1001 * i + rank, generator.choice([*listed, None])) for i in range(60)]
              for rank in range(3)]
    threads = [Thread({"NODE": 5, "RANK": rank, "THREAD": 0},
                      {key: float(cost) for key, cost in costs[rank].items()}, traces[rank])
               for rank in (2, 0, 1)]
    write_database("given", [top], threads, metrics, minor=seed % 2)
    run("db", "build", "given")
    run("db", "check")
    for rank, name in enumerate(metrics):
        expected = collections.Counter()
        for (context, metric), cost in costs[rank % 3].items():
            expected[frames[context]] += cost * (metric == name)
        assert own_costs(name, "--rank", rank % 3) == dict(+expected)
    first, last, expected = 5500, 41300, collections.Counter()
    for (time, context), (end, _) in zip(traces[1], traces[1][1:]):
        overlap = min(end - START, last) - max(time - START, first)
        expected[frames.get(context)] += Decimal(max(overlap, 0) if context else 0) / 10**9
    assert own_costs("trace time", "--rank=1", f"--time={first}e-9:{last}e-9") == dict(+expected)


def simple(folder="given", **options):
    """Returns the files, and the contexts by name."""
    hot, cold = line(6), line(3)
    work = call("work", loop(5, hot), line=4)
    main = call("main", line(2, work), cold)
    threads = [Thread({"NODE": 1, "THREAD": 0}, {(hot, TIME): 1.5, (cold, TIME): 0.25},
                      [(START, hot), (START + 10**9, cold), (START + 2 * 10**9, None)])]
    files = write_database(folder, [entry(main)], threads, **options)
    return files, {"main": main, "work": work, "hot": hot}


def test_lines_loops_and_call_sites():
    simple()
    assert [(path[-1], row["kind"], row["line"], row["call_line"], row[f"{TIME} (E)"])
            for path, row in paths(report("top-down", "given/meta.db")) if path] == [
        ("main", "function", "1", "", "0.25"), ("work", "function", "4", "2", "1.5"),
        ("loop at a.c:5", "loop", "5", "", "1.5"), ("a.c:6", "line", "6", "", "1.5"),
        ("a.c:3", "line", "3", "", "0.25")]


def test_copied_sources_are_shown_but_nothing_outside_the_database_is_read():
    names = ["src/home/a.c", "../secret.c", "src/link.c", str(Path("secret.c").resolve())]
    leaves = [line(2, file=name) for name in names]
    write_database("given", [entry(call("main", *leaves, file=names[0]))],
                   [Thread({"THREAD": 0}, {(leaf, TIME): 9 if leaf is leaves[0] else 1
                                           for leaf in leaves})], copied=names)
    Path("given/src/home").mkdir(parents=True)
    Path("given/src/home/a.c").write_text("int main(void)\n{ the_hot_line(); }\n")
    Path("secret.c").write_text("a\nsecret\n")
    Path("given/src/link.c").symlink_to(names[3])
    with Screen("tview", "given") as screen:
        screen.shows("/home/a.c:2", "75.0% 2> { the_hot_line(); }")
        screen.press("4")
        screen.shows("no trace")
    assert "3 of the database's copies of source files are gone" in info("given")["notes"]
    run("db", "export", "hpctoolkit", "-o", "again", "given")
    assert [path.name for path in Path("again/src").rglob("*.c")] == ["a.c"]


def test_what_is_missing_is_said():
    simple()
    os.remove("given/trace.db")
    os.remove("given/cct.db")
    notes = " ".join(info("given")["notes"])
    assert "no trace" in notes and "no copies of source files" in notes
    assert "no trace" in run("db", "report", "flat", "--time=0:1", "given", status=1).stderr
    assert "no trace" in run("db", "export", "perfetto", "given", status=1).stderr


def test_values_that_cannot_be_read_are_noted():
    hidden = Context(hpc.INSTRUCTION, hpc.ENCLOSED, point=("/bin/app", 1), is_listed=False)
    main = call("main", hidden)
    metrics = {"GOOD": ["execution"], "ODD": ["custom"], "SIGNED": ["execution"], "FEW": ["point"]}
    costs = {(main, "GOOD"): 1 / 3, (main, "SIGNED"): -2, (hidden, "FEW"): 1}
    write_database("given", [entry(main)], [Thread({"THREAD": 0}, costs)], metrics)
    summary = info("given")
    assert [(m["name"], m["total"]) for m in summary["metrics"]] == [("GOOD", approx(1 / 3, 1e-10))]
    for name in ("ODD", "SIGNED", "FEW"):
        assert any(f"'{name}'" in note and "not read" in note for note in summary["notes"])


def test_a_database_with_only_sums_shows_them():
    main = call("main")
    write_database("given", [entry(main)], [], sums=[Thread({}, {(main, TIME): 2.5})] * 2)
    assert own_costs(TIME, "given") == {("main",): 5}
    assert "only sums" in " ".join(info("given")["notes"])


def test_a_path_of_20000_calls():
    innermost = top = call("f")
    for _ in range(20000 - 1):
        top = call("f", top)
    write_database("given", [entry(top)], [Thread({"THREAD": 0}, {(innermost, TIME): 2})],
                   {TIME: ["execution"]})
    assert run("db", "export", "folded", "given").stdout == ";".join(["f"] * 20000) + " 2\n"


DAMAGE = {  # file, mark, offset, layout, value; then what the message says
    "newer version": ("meta.db", None, 14, "B", 5, "version 5.0"),
    "newer trace": ("trace.db", None, 14, "B", 7, "version 7.0"),
    "wrong file": ("profile.db", None, 10, "4s", b"meta", "does not start as"),
    "section outside": ("meta.db", None, 72, "Q", 2**63, "lies outside"),
    "absurd count": ("meta.db", "section 7", 8, "I", 2**32 - 1, "4294967295 functions"),
    "zero stride": ("meta.db", "section 5", 12, "H", 0, "0 bytes each"),
    "name outside": ("meta.db", "table 7", 0, "Q", 10**7, "does not end within"),
    "no such file": ("meta.db", "table 7", 24, "Q", 17, "there is no file"),
    "children outside": ("meta.db", "work", 8, "Q", 2**64 - 8, "lie outside"),
    "cycle": ("meta.db", "work", 0, "QQ", lambda marks: (40, marks["work"]), "cycle"),
    "missing fields": ("meta.db", "hot", 20, "B", 7, "byte"),
    "absurd profiles": ("profile.db", "section 0", 8, "I", 2**31, "profiles"),
    "absurd values": ("profile.db", "profiles", 48, "Q", 2**61, "lie outside"),
    "index out of range": ("profile.db", "index 1", 16, "Q", 10**6, "index"),
    "no such metric": ("profile.db", "values 1", 0, "H", 77, "metric 77"),
    "not a number": ("profile.db", "values 1", 2, "d", float("nan"), "not a number"),
    "changed value": ("profile.db", "values 1", 12, "d", 1.0, "disagree"),
    "no such profile": ("trace.db", "lines", 0, "I", 9, "profile 9"),
    "time backwards": ("trace.db", "trace 1", 12, "Q", START - 1, "out of order"),
    "no such context": ("trace.db", "trace 1", 8, "I", 999, "context 999"),
    "trace reversed": ("trace.db", "lines", 16, "Q", 4, "trace"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_with_its_file_and_place(kind):
    name, mark, offset, layout, value, cause = DAMAGE[kind]
    files, contexts = simple()
    marks = {None: 0, **{key: files["meta.db"].marks[each] for key, each in contexts.items()},
             **{key: at[0] for key, at in files[name].marks.items() if isinstance(key, str) and at}}
    struct.pack_into("<" + layout, files[name], marks[mark] + offset,
                     *value(marks) if callable(value) else [value])
    Path("given", name).write_bytes(files[name])
    message = refusal("given")
    assert f"given/{name}: byte " in message and cause in message


def test_children_that_cost_more_than_their_parent_are_refused():
    hot = line(1)
    main = call("main", hot)
    files = write_database("given", [entry(main)], [Thread({"THREAD": 0}, {(hot, TIME): 2})],
                           {TIME: ["execution"]})
    for number in (0, 1):
        struct.pack_into("<d", files["profile.db"],
                         files["profile.db"].marks[f"values {number}"][-1] + 2, 3)
    Path("given/profile.db").write_bytes(files["profile.db"])
    assert f"context {main.id} has 2 of {TIME}, but those below it have 3" in refusal("given")


@pytest.mark.parametrize("name", ["meta.db", "profile.db", "cct.db", "trace.db"])
def test_a_truncated_file_is_refused(name):
    data = simple()[0][name]
    for size in (0, 15, len(data) // 2, len(data) - 1):
        Path("given", name).write_bytes(data[:size])
        assert f"given/{name}: byte {size}: the file is cut short" in refusal("given")


def test_random_damage_never_crashes_or_changes_a_total():
    generator, files = random.Random(4), simple()[0]
    for _ in range(120):
        name = generator.choice(["meta.db", "profile.db", "trace.db"])
        data = bytearray(files[name])
        data[generator.randrange(len(data))] ^= 1 << generator.randrange(8)
        Path("given", name).write_bytes(data)
        result = run("db", "info", "--format=json", "given", status=None, timeout=20)
        assert result.returncode in (0, 1)
        if result.returncode:
            assert "given" in result.stderr
        elif name != "meta.db":  # there a flipped bit can give another valid database
            assert json.loads(result.stdout)["metrics"][0]["total"] == approx(1.75, rel=1e-6)
        Path("given", name).write_bytes(files[name])


def test_other_folders_of_hpctoolkit_get_advice():
    Path("raw").mkdir()
    Path("raw/app-000000-000-007f0100-1-0.hpcrun").touch()
    assert "run hpcprof" in refusal("raw")
    simple()
    shutil.copytree("given", "second")
    assert "one at a time" in refusal("given", "second")
    assert "left alone" in refusal("-o", "given/inner", "given")
    os.remove("given/profile.db")
    assert "given/profile.db: No such file" in refusal("given")
    os.remove("second/meta.db")
    assert "no meta.db" in refusal("second")


def test_the_conversion_is_cached_follows_the_original_and_leaves_it_alone():
    def state():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
                for path in [Path("given"), *Path("given").iterdir()]}

    def total():
        return json.loads(run("db", "info", "--format=json", "given", env=cache).stdout)[
            "metrics"][0]["total"]

    cache = {"XDG_CACHE_HOME": str(Path("cache").resolve())}
    simple()
    before = state()
    assert total() == 1.75
    (columns,) = Path("cache").rglob("columns.bin")
    made = columns.stat().st_mtime_ns
    run("tview", "given", env=cache)
    assert columns.stat().st_mtime_ns == made and state() == before
    columns.write_bytes(b"damaged")
    assert total() == 1.75
    main = call("main")
    write_database("given", [entry(main)], [Thread({"THREAD": 0}, {(main, TIME): 4})])
    os.remove("given/trace.db")
    assert total() == 4 and len(list(Path("cache").rglob("columns.bin"))) == 1
    cache = {"XDG_CACHE_HOME": "/proc/none", "TMPDIR": str(Path("cache").resolve())}
    assert total() == 4 and os.listdir("cache") == ["tview"]
