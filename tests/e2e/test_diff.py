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

# The clock fixes the cost of a loop, but not how that divides among lines. So each has only one.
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
        for (int i = 0; i < 50000; i++) sink = sink * 0.5;
}
__attribute__((noinline)) void step(double first, double second)
{
    double end = used() + first;
    do {
        for (int row = 0; row < 50000; row++) sink = sink + 1;
    } while (used() < end);
    end = used() + second;
    do {
        for (int column = 0; column < 50000; column++) sink = sink - 3;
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


def with_functions(name, *functions, source=None):
    """Each is a name, a line, a cost and perhaps a file."""
    imported(name, *(function(text, line, spent(line, cost), file=file[0] if file else "a.c")
                     for text, line, cost, *file in functions), source=source)


def pairs(runs="AB"):
    return sorted(row[1:] for row in costs(runs=runs))


@pytest.mark.parametrize("functions", [
    [("f", 3, "a.c"), ("f(long)", 3, "b.c")],
    [("f", 3, "a.c"), ("f(long)", 5, "a.c")],
    [("f", 3, "a.c"), ("f", 3, "b.c"), ("f", 5, "b.c")],
    [("f(int)", 1, "a.c"), ("f(long)", 3, "a.c"), ("f(long)", 3, "b.c"), ("f(char)", 5, "b.c")]])
def test_namesakes_of_one_run_stay_apart(functions):
    for name in "ab":
        with_functions(name, *((text, line, n, file)
                               for n, (text, line, file) in enumerate(functions, 1)))
    assert pairs() == [(n + 1, n + 1) for n in range(len(functions))]


@pytest.mark.parametrize("inlined, called", [
    ("app::(anonymous namespace)::f", "app::(anonymous namespace)::f(long)"),
    ("Fun::operator()", "Fun::operator()(long) const &"),
    ("Fun::operator()", "Fun::operator()()"),
    ("Fun::operator->", "Fun::operator->() const"),
    ("my_operator", "my_operator()"),
    ("f<void (*)(int)>", "f<void (*)(int)>(void (*)(int))")])
def test_only_a_functions_own_parameters_are_optional(inlined, called):
    Path("a").write_text(f"{inlined} 100\n")
    Path("b").write_text(f"{called} 100\n")
    assert [(row["name"], row["samples A (E)"]) for row in diff("a", "b")] == [(called, "100")]


SPELLINGS = [  # a line, and GCC's names for a static function when it is inlined and when not
    (1, "over", "over(long)"),
    (2, "over", "over(int)"),
    (3, "tem<long int>", "tem<long>(long)"),
    (3, "tem<long unsigned int>", "tem<unsigned long>(unsigned long)"),
    (3, "tem<const char*>", "tem<char const*>(char const*)"),
    (4, "two<short int, long int, 3>", "two<short, long, 3ul>()"),
    (4, "two<long int, short int, 3>", "two<long, short, 3ul>()"),
    (5, "main::{lambda@5:13}::operator()", "main::{lambda(long)#1}::operator()(long) const"),
    (6, "main::{lambda@6:13}::operator()", "main::{lambda(long)#2}::operator()(long) const"),
    (7, "A::f::{lambda@7:2}::operator()", "A::f(int) const::{lambda()#1}::operator()() const"),
    (8, "go<main()::<lambda(long int)> >", "go<main::{lambda(long)#1}>(main::{lambda(long)#1})"),
    (9, "use<{anonymous}::T>", "use<(anonymous namespace)::T>()")]


@pytest.mark.parametrize("has_source", [True, False], ids=["by text", "by place"])
@pytest.mark.parametrize("forms", ["01", "10", "010", "001", "110"])
def test_static_functions_are_matched_when_inlining_changes(forms, has_source):
    runs = "ABC"[:len(forms)]
    for at, (name, form) in enumerate(zip(runs.lower(), forms)):
        down = at * has_source
        with_functions(name, *((names[int(form)], line + down, 10 * n + at)
                               for n, (line, *names) in enumerate(SPELLINGS, 1)),
                       source=has_source and ["// moved"] * down + list("rstuvwxyz"))
    assert pairs(runs) == [tuple(range(10 * n, 10 * n + len(runs)))
                           for n in range(1, len(SPELLINGS) + 1)]


def test_an_inlined_overload_goes_with_the_one_in_its_place():
    source = list("xyz")
    with_functions("a", ("f", 1, 1), ("f(int)", 2, 20), ("f", 2, 300), source=source)
    with_functions("b", ("f(long)", 1, 2), ("f", 2, 30), source=source)
    assert pairs() == [(1, 2), (320, 30)]


@pytest.mark.parametrize("line, source", [(2, None), (2, ["x", "f(long)", "y"]),
                                          (4, ["x", "", "// wider", "f(long)", "y"])])
def test_a_function_is_matched_when_its_parameters_change(line, source):
    with_functions("a", ("f(int)", 2, 5), source=source and ["x", "f(int)", "y"])
    with_functions("b", ("f(long)", line, 7), source=source)
    assert costs() == [("f(long)", 5, 7)]


@pytest.mark.parametrize("has_source", [True, False], ids=["by text", "by place"])
@pytest.mark.parametrize("before, after", [
    ([("f(int)", 1, 1)], [("f(long)", 2, 2)]),
    ([("f(int)", 1, 1)], [("f(long)", 1, 2, "b.c")]),
    ([("f(int)", 1, 1)], [("g(int)", 1, 2)]),
    ([("f(int)", 1, 1)], [("f(long)", 1, 2), ("f(char)", 1, 3)]),
    ([("f<long int>", 1, 1)], [("f<double>(double)", 1, 2)]),
    ([("f<Tile{8, 4}>()", 1, 1)], [("f<Tile{8, 16}>()", 1, 2)]),
    ([("go<main::{lambda()#1}>()", 1, 1)], [("go<main::{lambda()#2}>()", 1, 2)]),
    ([("v<int>::add(int)", 1, 1)], [("v<int*>::add(int*)", 1, 2)])])
def test_a_function_is_not_taken_for_another(before, after, has_source):
    with_functions("a", *before, source=has_source and list("xyz"))
    with_functions("b", *after, source=has_source and list("xyz"))
    assert pairs() == [*((0, cost) for _, _, cost, *_ in after), (1, 0)]


def test_overloads_that_one_run_has_both_of_stay_apart():
    with_functions("a", ("f(int)", 1, 1), ("f(long)", 2, 2))
    with_functions("b", ("f(int)", 1, 3))
    with_functions("c", ("f(long)", 1, 4))
    assert pairs("ABC") == [(1, 3, 0), (2, 0, 4)]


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
