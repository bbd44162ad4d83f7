"""Comparisons: of programs that were edited and built again, and of runs whose costs are known."""

import itertools
import os
import shlex
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from pytest import approx

from harness import mpirun, real_database, rows, run
from screen import Screen

SOURCE = """\
#include <time.h>
static volatile double sink;
static double used(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
HOW static void relax(double seconds)
{
    for (const double end = used() + seconds; used() < end;)
        for (int i = 0; i < 50000; i++)
            sink = sink * 0.5;
}
__attribute__((noinline)) void step(double first, double second)
{
    double end = used() + first;
    do {
        for (int row = 0; row < 50000; row++)
            sink = sink + 1;
    } while (used() < end);
    end = used() + second;
    do {
        for (int column = 0; column < 50000; column++)
            sink = sink - 3;
    } while (used() < end);
}
int main(void)
{
    step(0.15, SECOND);
    relax(0.15);
    return 0;
}
"""
EXTRA = "__attribute__((noinline)) void extra(void) { step(0.06, 0); sink = 0; }\nint main"


def measured(name, source=SOURCE, second=0.1, how="noinline", binary="app", build=True):
    Path("app.c").write_text(source)
    run("gcc", "-O2", "-g", f"-DSECOND={second}", f"-DHOW=__attribute__(({how})) inline", "-w",
        "app.c", "-o", binary)
    run("measure", "-q", "-o", f"{name}.run" if build else name, f"./{binary}")
    if build:
        run("db", "build", "-o", name, f"{name}.run")


def edited():
    source = SOURCE.replace("static volatile", "\n\n// shifted\nstatic volatile")
    source = source.replace("    end = used() + second;", "\n" * 5 + "    end = used() + second;")
    return source.replace("int main", EXTRA).replace("    return 0;", "    extra();\n    return 0;")


def diff(*options):
    return rows(run("db", "diff", "--format", "csv", *options).stdout)


def changed(table, cost="E"):
    return {row["name"]: (row[f"cpu time B verdict ({cost})"],
                          float(row[f"cpu time B change ({cost})"]))
            for row in table if row[f"cpu time B verdict ({cost})"] not in ("same", "noise")}


@pytest.mark.parametrize("has_source", [True, False], ids=["by text", "by place"])
def test_a_slower_loop_is_found_through_a_rebuild(has_source):
    measured("before", binary="old", build=has_source)
    source = edited().replace("step(0.06, 0)", "sink = 1")
    measured("after", source, second=0.3, how="always_inline")
    if not has_source:
        os.utime("old", (0, 0))  # so that its source is known to be another
    line = next(n for n, text in enumerate(source.splitlines(), 1) if "int column" in text)
    assert changed(diff("--view", "loops", "before", "after")) == {
        f"loop at app.c:{line} in step": ("more", approx(0.2, rel=0.1))}
    table = diff("before", "after")
    assert list(table[0])[:6] == "depth kind name file line module".split()
    assert table[0]["name"] == "step"
    assert float(table[0]["cpu time B ratio (E)"]) == approx(1.8, 0.1)
    table = diff("--view", "top-down", "before", "after")
    # Another build divides a loop's time otherwise among its lines, but none loses its match.
    lines = [row for row in table if row["kind"] == "line" and float(row["cpu time A (I)"]) > 0.05]
    assert len(lines) >= 3 and all(float(row["cpu time B (I)"]) for row in lines)
    tree = changed([row for row in table if row["kind"] != "line"], "I")
    assert "relax" not in tree and {verdict for verdict, _ in tree.values()} == {"more"}
    assert "grew by" in run("db", "diff", "--fail-above", "30", "before", "after", status=3).stderr
    run("db", "diff", "--fail-above=70%", "before", "after")
    run("db", "diff", "--fail-above", "0", "after", "before")


def test_loops_with_one_head_are_told_apart_when_they_move():
    source = SOURCE.replace("column", "row")
    relax = source[source.index("HOW static"):source.index("__attribute__((noinline)) void step")]
    cheap = "        for (int row = 0; row < 50000; row++)\n            { sink = 1; break; }\n"
    moved = source.replace(relax, "").replace("int main", relax + "int main")
    measured("before", source)
    measured("after", moved.replace("    do {\n", "    do {\n" + cheap, 1))
    assert changed(diff("--view", "loops", "before", "after")) == {}


def test_an_unchanged_program_has_only_noise():
    measured("before")
    measured("after")
    for view in ("functions", "loops", "lines", "top-down", "bottom-up", "flat"):
        table = diff("--view", view, "before", "after")
        assert table and changed(table) == changed(table, "I") == {}
    assert "within sampling noise" in run("db", "diff", "--fail-above=0", "before", "after").stdout


def test_what_only_one_run_has():
    measured("before")
    measured("after", edited())
    assert changed(diff("before", "after"), "I")["extra"] == ("new", approx(0.06, rel=0.15))
    assert changed(diff("after", "before"), "I")["extra"][0] == "gone"
    assert " gone " in run("db", "diff", "--cost", "inclusive", "after", "before").stdout


@pytest.fixture
def three():
    for name, stacks in dict(a="main;f 1000\nmain;g 400\nmain;g;f 100\nmain;old 90\n",
                             b="main;f.constprop.0 1030\nmain;g 900\nmain;g;f 100\n",
                             c="main;f 200\nmain;g 400\nmain;g;f 100\nmain;h 50\n").items():
        Path(name).write_text(stacks)
    return "a", "b", "c"


def test_known_costs_of_three_runs(three):
    names = "A", "B", "C", "C change", "B verdict", "C verdict"
    columns = [f"samples {name} (E)" for name in names]
    assert [[row["name"], *map(row.get, columns)] for row in diff(*three)] == [
        ["f", "1100", "1130", "300", "-800", "noise", "less"],
        ["old", "90", "0", "0", "-90", "gone", "gone"],
        ["h", "0", "0", "50", "50", "same", "new"],
        ["g", "400", "900", "400", "0", "more", "same"],
        ["main", "0", "0", "0", "0", "same", "same"]]
    assert diff("--metric", "samples B", *three)[0]["name"] == "g"
    assert run("db", "diff", "--fail-above", "20", *three, status=3).stderr.count("grew") == 1


def test_parameters_tell_apart_only_what_they_must():
    Path("a").write_text("sorter 100\nput(int) 100\nput(char) 500\n")
    Path("b").write_text("sorter() 100\nput(char) 500\nput(int) 100\n")
    assert [row["samples B verdict (E)"] for row in diff("a", "b")] == ["same"] * 3


def function(name, line, *inside, tag="PF", file="a.c"):
    inlined = ' a="1"' * (tag == "Pr")
    return (f'<{tag} n={quoteattr(name)} l="{line}" f="./src/{file}" lm="app"{inlined}>'
            f'{"".join(inside)}</{tag}>')


def loop(line, *inside):
    return f'<L l="{line}" f="./src/a.c">{"".join(inside)}</L>'


def spent(line, amount):
    return f'<S l="{line}"><M n="0" v="{amount}"/></S>'


def imported(name, *functions, source=None):
    Path(name, "src").mkdir(parents=True)
    if source:
        Path(name, "src/a.c").write_text("\n".join(source) + "\n")
    Path(name, "experiment.xml").write_text(
        '<HPCToolkitExperiment version="2.0"><SecCallPathProfile><SecHeader><MetricTable>'
        '<Metric i="0" n="work"/></MetricTable><FileTable><File i="1" n="./src/a.c"/></FileTable>'
        '</SecHeader><SecCallPathProfileData>'
        f'{"".join(functions)}</SecCallPathProfileData></SecCallPathProfile>'
        '</HPCToolkitExperiment>')


def costs(*options, cost="E", runs="AB"):
    table = [(row["name"], *(int(row[f"work {run} ({cost})"]) for run in runs))
             for row in diff(*options, *runs.lower())]
    return [row for row in table if any(row[1:])]


@pytest.mark.parametrize("has_source", [True, False], ids=["by text", "by order"])
@pytest.mark.parametrize("form", ["main::{{lambda@{}:{}}}::operator()", "f::{{unnamed@{}:{}#2}}::g",
                                  "apply<(lambda at src/a.c:{}:{})>"])
def test_lambdas_are_matched_when_they_move(form, has_source):
    source = ["int main() {", "first([]{}, []{});", "", "second([]{});", "}"]
    places = (2, 7), (2, 13), (4, 7)
    for name, down, right, more in (("a", 0, 0, 0), ("b", 2, 0, 1), ("c", 3, 6, 2)):
        imported(name, *(function(form.format(line + down, column + right),
                                  90 if "apply" in form else line + down,
                                  spent(0, 100 * number + more),
                                  file="apply.h" if "apply" in form else "a.c")
                         for number, (line, column) in enumerate(places, 1)),
                 function("main", 1 + down, spent(1 + down, 7)),
                 source=has_source and ["// moved"] * down + [" " * right + s for s in source])
    assert sorted(costs(runs="ABC"), key=lambda row: row[1]) == [("main", 7, 7, 7)] + [
        (form.format(line + 3, column + 6), 100 * n, 100 * n + 1, 100 * n + 2)
        for n, (line, column) in enumerate(places, 1)]


@pytest.mark.parametrize("has_source", [True, False], ids=["by text", "by place"])
def test_a_lambda_is_not_taken_for_another(has_source):
    for name, lines in (("a", (1, 2)), ("b", (2, 5))):
        imported(name, *(function(f"f::{{lambda@{line}:3}}::operator()", line, spent(line, line))
                         for line in lines), source=has_source and list("vwxyz"))
    assert sorted(row[1:] for row in costs()) == [(0, 5), (1, 0), (2, 2)]


def test_loops_are_compared_by_their_bodies(size):
    for name, walk, plain in (("a", 9000, 5000), ("b", 1000, 6000)):
        inlined = function("next", 20, spent(21, walk), tag="Pr")
        imported(name, function("main", 1, loop(2, loop(3, spent(3, 50), inlined),
                                                loop(5, spent(6, plain)))))
    walk, plain = "loop at a.c:3 in main", "loop at a.c:5 in main"
    assert costs("--view=loops", cost="body") == [(walk, 9050, 1050), (plain, 5000, 6000)]
    first = diff("--view=loops", "a", "b")[0]
    assert [first[f"work B {name} (body)"] for name in ("change", "verdict")] == ["-8000", "less"]
    assert costs("--view=loops", "--cost=exclusive") == [(plain, 5000, 6000), (walk, 50, 50)]
    assert costs("--view=loops", "--sort=body")[0][0] == plain
    text = " ".join(run("db", "diff", "--view=loops", "a", "b").stdout.split())
    assert f"loops, body 9050 1050 -8000 0.12x {walk}" in text
    with Screen("tview", "a", "b", size=size, pane=None) as screen:
        screen.after("5", "body", "9050 ~ 1050 ~ -8000 ~ 0.12x ~ > ~ loop at a.c:3")
        screen.after("x", "body's work is 9050 in A and 1050 in B")
        screen.after("Escape 5", "-8000 ~ next", without=["body"])
        screen.after("5 5 5", "-8000 ~ 0.12x ~ > ~ loop at a.c:3")
        for keys, name in (("", "body.csv"), ("S S S ", "exclusive.csv")):
            screen.after(f"{keys}w C-u {name} Enter", "db diff --view loops")
            command = screen.text().partition("db diff")[2].partition("\n\n")[0].replace("\\\n", "")
            assert ("--cost" in command) == bool(keys)
            assert run("db", "diff", *shlex.split(command)).stdout == Path(name).read_text()
            screen.after("Escape", "[5 lists]", without=["db diff"])


def test_interchanged_loops_are_compared_by_their_depth():
    orders = ["ijk", *itertools.permutations("ijk"), "iKj", "ikJ"]  # a capital is an edited head
    for name, heads in enumerate(orders):
        nest = loop(2, spent(2, 1), loop(3, spent(3, 20), loop(4, spent(4, 300), spent(5, 4000))))
        imported(str(name), function("main", 1, nest),
                 source=["main() {", *(f"for ({head})" for head in heads), "work();", "}"])
        assert "no copies" not in run("db", "info", str(name)).stdout
        for view, amounts in (("loops", [1, 20, 4300]), ("lines", [1, 20, 300, 4000])):
            table = diff("--view", view, "0", str(name))
            assert sorted((int(row["work A (E)"]), int(row["work B (E)"])) for row in table) == [
                (amount, amount) for amount in amounts], heads


def test_scaling_loss():
    table = diff(real_database("lammps-imbalanced"), real_database("lammps-16-ranks"), "--view",
                 "top-down")
    before, after = (float(table[0][f"REALTIME (sec) {run} (I)"]) for run in "AB")
    assert float(table[0]["REALTIME (sec) B strong (I)"]) == approx(1 - before / after)
    assert float(table[0]["REALTIME (sec) B weak (I)"]) == approx(1 - 8 * before / after)


def test_scaling_of_work_that_each_rank_repeats():
    measured("one")
    run(*mpirun(3), "measure", "-q", "-o", "three", "./app")
    (step, ) = [row for row in diff("one", "three") if row["name"] == "step"]
    assert float(step["cpu time B strong (E)"]) == approx(0.5 / 1.2, abs=0.04)
    assert float(step["cpu time B weak (E)"]) == approx(0, abs=0.04)
    assert changed(diff("--rank", "0", "one", "three")) == {}


def test_wrong_use(three, solver):
    assert "2 to 8" in run("db", "diff", "a", status=2).stderr
    assert "2 to 8" in run("db", "diff", *"a" * 9, status=2).stderr
    assert "at most 8" in run("tview", *"a" * 9, status=2).stderr
    assert "no percentage" in run("db", "diff", "--fail-above", "x", "a", "b", status=2).stderr
    assert "none of" in run("db", "diff", "--view", "io", "a", "b", status=2).stderr
    assert "absent" in run("db", "diff", "a", "absent", status=1).stderr
    assert "no metric in common" in run("db", "diff", "a", "database", status=1).stderr


def test_the_viewer(three, size):
    with Screen("tview", "a", "b", size=size, pane=None) as screen:
        screen.after("", "[1 top-down]", "A a B b", "A B B-A B/A",
                     "1590 ~ 2030 ~ +440 ~ 1.28x ~ total", "+500 ~ 2.00x ~ g",
                     "-90 ~ gone ~ old", "~+30 ~ f")
        screen.after("2", "[2 bottom-up]", "+500 ~ 2.25x ~ > ~ g")
        screen.after("x", "400 in A and 900 in B")
        screen.after("Escape 3", "[3 flat]", "B-A")
        screen.after("4", "[3 flat]", "That needs a single run")
        screen.after("2 w C-u out.csv Enter", "db diff --view bottom-up")
        command = screen.text().partition("db diff")[2].partition("\n\n")[0].replace("\\\n", "")
        assert run("db", "diff", *shlex.split(command)).stdout == Path("out.csv").read_text()
        screen.after("Escape D", "[2 bottom-up]", "1100 ~ f", without=["B-A"])


def test_a_comparison_leaves_nothing_in_the_cache(solver, tmp_path):
    run("db", "diff", "database", "database", env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert os.listdir("cache/tview/converted") == []


def test_a_loop_that_one_build_unrolls_is_explained():
    source = """volatile double sink;
    int main(void) {
        for (int step = 0; step < 4000000; step++) {
            #pragma GCC unroll TIMES
            for (int i = 0; i < 8; i++)
                sink = sink * 0.5 + 1;
        }
    }"""
    for name, times in (("rolled", "1"), ("unrolled", "8")):
        measured(name, source.replace("TIMES", times))
    for view in ("loops", "top-down"):
        text = " ".join(run("db", "diff", "--view", view, "rolled", "unrolled").stdout.split())
        assert "gone loop at app.c:5" in text and "may just be unrolled" in text
    assert "may just" not in run("db", "diff", "--view=loops", "rolled", "rolled").stdout
