"""Collectors and analyses that are built against an installation; and named regions."""

import collections
import os
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

from harness import (BUILD, PROGRAMS, ROOT, info, need, own_costs, profile, program, real_database,
                     report, run, unavailable)
from resource_programs import resource_program
from screen import Screen


@pytest.fixture(scope="module")
def build_outside(tmp_path_factory):
    need("pkg-config")
    stage = tmp_path_factory.mktemp("installed")
    run("make", "-C", BUILD.parent, f"DESTDIR={stage}", "prefix=/opt", "install",
        env={"MAKEFLAGS": ""})

    def build(source, package, output, *flags):
        found = run("pkg-config", "--cflags", "--libs", package,
                    env={"PKG_CONFIG_PATH": f"{stage}/opt/lib/pkgconfig"})
        run("gcc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", *flags, source, "-o", output,
            *found.stdout.split())
        return f"./{output}"

    return build


def plugin(build_outside, *flags):
    return build_outside(PROGRAMS / "resources/counter.c", "tview-collector", "counter.so",
                         "-shared", "-fPIC", "-Wno-unused-function", *flags)


def below_main(metric):
    return {
        path[path.index("main") + 1:]: float(cost)
        for path, cost in own_costs(metric).items() if "main" in path
    }


def within(costs, *start):
    return sum(cost for path, cost in costs.items() if path[:len(start)] == start)


@pytest.mark.parametrize("trace", [[], ["-t"]], ids=["totals", "traced"])
def test_its_metric_table_and_track_appear(build_outside, trace):
    profile(*trace, "-e", plugin(build_outside) + "@10", resource_program("asks.c"))
    assert below_main("questions") == {("first", "getppid"): 50, ("second", "getppid"): 40}
    rows = report("table", "--table", "questions")
    expected = [("odd" if n % 2 else "even", n) for n in [*range(1, 8), 1, 2]]
    assert [(row["parity"], int(row["number"])) for row in rows] == expected
    assert {int(row["value"]) for row in report("tracks")} == set(range(1, 8))
    assert info()["notes"] == []
    run("db", "check")
    with Screen("tview", size=(160, 40)) as screen:
        screen.after("", "questions")
        screen.after("9 9 9", "[questions]", "getppid ~ odd 7")


def test_the_manuals_example(build_outside):
    page = (ROOT / "docs/extending.md").read_text()
    Path("rand.c").write_text(page.partition("```c\n")[2].partition("```")[0])
    library = build_outside("rand.c", "tview-collector", "rand.so", "-shared", "-fPIC", "-w")
    Path("app.c").write_text("int rand(void); int main(void) { return !(rand() | rand() | 1); }")
    run("gcc", "app.c", "-o", "app")
    profile("-e", library, "./app")
    assert below_main("draws") == {(): 2}


def test_after_a_change_of_folder(build_outside):
    profile("-e", plugin(build_outside), "sh", "-c", 'cd /; exec "$0"', resource_program("asks.c"))
    assert within(below_main("questions"), "second") == 4


@pytest.mark.parametrize("flag, suffix, cause",
                         [("-DVERSION=7", "", "version 7 of the interface"),
                          ("-DWITHOUT_ENTRY", "", "does not define tview_collector"),
                          ("-DSTART=NULL", "", "no start function"),
                          ('-DNAME="a b"', "", "needs a name"),
                          ('-DNAME="mem"', "", "measure's own"),
                          ("-Dsyscall=unheard_of", "", "unheard_of"),
                          ("-O2", ":wrong", "that argument is wrong"),
                          ("-O2", ".absent", "No such file")])
def test_a_wrong_one_is_refused_before_the_program_starts(build_outside, flag, suffix, cause):
    result = run("measure", "-e", plugin(build_outside, flag) + suffix, "touch", "ran", status=125)
    assert cause in result.stderr and "counter.so" in result.stderr
    assert os.listdir() == ["counter.so"]


def test_its_mistakes_are_noted_and_harm_nothing(build_outside):
    library = plugin(build_outside)
    profile("-e", f"{library}:careless", resource_program("asks.c"))
    assert "was not given" in info()["notes"][0] and sum(below_main("questions").values()) == 9
    profile("-e", f"{library}:twice", resource_program("asks.c"))
    assert "another has its name" in info()["notes"][0] and len(info()["metrics"]) == 1
    profile("-e", f"{library}:late", "-e", "usertime", program("phases.c"), "first:0.02")
    assert info()["notes"] == ["counter:late was not measured: it found that out late"]


def test_it_can_poll_with_the_samples(build_outside):
    profile("-e", plugin(build_outside) + ":polls", "-e", "usertime", program("phases.c"),
            "first:0.2", "second:0.1")
    polls = {row["name"]: int(row["polls (I)"]) for row in report("functions")}
    assert polls["first"] / polls["second"] == approx(2, rel=0.2)


def test_what_it_polls_does_not_go_to_an_earlier_system_call(build_outside):
    profile("-e", plugin(build_outside, "-DPOLLS_FAULTS") + ":polls", "-e", "usertime",
            program("rounds.c", f"-I{BUILD}/include"), "40", "naps", "faults_and_computes")
    polls = {row["name"]: int(row["polls (I)"]) for row in report("functions")}
    assert polls["faults_and_computes"] == approx(40 * 20, rel=0.15)


def test_kokkos(build_outside):
    if not Path("/usr/include/trilinos/Kokkos_Core.hpp").exists():
        unavailable("libtrilinos-kokkos-dev is not installed")
    library = build_outside(ROOT / "examples/kokkos.c", "tview-collector", "kokkos.so", "-shared",
                            "-fPIC")
    profile("-e", library, "-e", "usertime",
            resource_program("kernels.cpp", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore"))

    def named(metric):
        costs = collections.Counter()
        for path, cost in below_main(metric).items():
            costs[tuple(name for name in path if name.startswith(("region ", "parallel_for relax",
                                                                  "parallel_reduce norm")))] += cost
        return costs

    relax, norm = ("region solver", "parallel_for relax"), ("region solver", "parallel_reduce norm")
    assert [named("cpu time")[path] for path in (relax, norm)] == approx([0.2, 0.1], rel=0.15)
    assert [named("Kokkos kernels")[path] for path in (relax, norm)] == [4, 1]
    assert ("field", "Host", "8000") in [(row["label"], row["space"], row["bytes"])
                                         for row in report("table", "--table", "kokkos-views")]
    assert max(int(row["value"]) for row in report("tracks")) >= 8000 and info()["notes"] == []
    assert "kokkos.so" not in str(report("modules"))


@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["O2", "O0"])
def test_regions_that_the_program_names(flags):
    binary = resource_program("named.c", *flags)
    run(binary)
    profile("-e", "usertime", "-e", "mem", binary)
    costs = below_main("cpu time")
    inner = next(path[2] for path in costs if path[2:] and path[2].startswith("region inner"))
    paths = [("step", "region assembly", "spin"), ("step", "region assembly", inner, "compute"),
             ("step", "compute"), ("region solve", "compute")]
    assert [within(costs, *path) for path in paths] == approx([0.2, 0.1, 0.1, 0.2], rel=0.25)
    assert below_main("allocated bytes") == {("step", "region assembly", inner, "malloc"): 10000}
    assert report("mem")[0]["name"] == "step" and "\x1b" not in run("db", "report",
                                                                    "top-down").stdout
    regions = {row["region"]: row for row in report("table", "--table", "named-regions")}
    calls = {name: row["calls"] for name, row in regions.items()}
    assert calls == {"region assembly": "10", inner: "10", "region solve": "1"}
    assert float(regions["region assembly"]["time_s"]) >= 0.3 and info()["notes"] == []
    profile(binary, "once too often")
    assert "had not begun" in info()["notes"][0]


def dump(build_outside, *arguments, **options):
    result = run(build_outside(PROGRAMS / "resources/dump.c", "tview-database", "dump"), *arguments,
                 **options)
    items = collections.defaultdict(list)
    for kind, *fields in (text.split("\t") for text in result.stdout.splitlines()):
        items[kind].append(fields)
    return items, result.stderr


def test_the_library_reads_what_the_reports_show(build_outside):
    profile("-e", "iot", "-e", "mem", resource_program("files.c"))
    items, summary = dump(build_outside, "database")[0], info()
    counts = [len(items[kind]) for kind in ("context", "thread", "record")]
    assert counts == [summary[key] for key in ("contexts", "threads", "trace_records")]
    for number, (name, decimals, total) in enumerate(items["metric"]):
        assert name == summary["metrics"][number]["name"]
        assert int(total) / 10**int(decimals) == approx(summary["metrics"][number]["total"])
        assert sum(int(value[3]) for value in items["value"]
                   if int(value[2]) == number) == int(total)
    assert sum(int(record[3]) for record in items["record"]
               if record[2] == "0") == int(items["context"][0][3])
    assert sum(int(thread[3]) for thread in items["thread"]) == int(items["context"][0][3])
    paths = [cell[2] for cell in items["cell"] if cell[:2] == ["io-events", "path"]]
    assert paths == [row["path"] for row in report("table", "--table", "io-events")]
    points = [(int(time), value) for _, time, value in items["point"]]
    assert points == [(Decimal(row["time_s"]) * 10**9, row["value"]) for row in report("tracks")]
    assert "version 99" in dump(build_outside, "database", "other", status=1)[1]
    assert "not a database" in dump(build_outside, "measurements", status=1)[1]
    largest = max(Path("database").iterdir(), key=lambda path: path.stat().st_size)
    damaged = bytearray(largest.read_bytes())
    damaged[100:1500] = bytes(1400)
    largest.write_bytes(damaged)
    assert largest.name in dump(build_outside, "database", status=1)[1]


def test_an_outside_analysis_is_piped_back(build_outside, solver):
    folded = run(build_outside(ROOT / "examples/excess.c", "tview-database", "excess")).stdout
    Path("folded").write_text(folded)
    excess = {path[-1]: cost for path, cost in own_costs("samples", "folded").items()}
    assert excess["force"] / excess["MPI_Wait"] == approx(Decimal(7 - 16 / 5) / Decimal(4 - 12 / 5))
    assert "force" in run("tview", "-", input=folded).stdout


def test_the_library_reads_an_imported_database(build_outside):
    run("db", "build", real_database("lammps-16-ranks"))
    assert len(dump(build_outside, "database")[0]["record"]) == info()["trace_records"]


def test_a_collector_may_enter_from_a_library_of_its_own_and_in_the_child_of_a_vfork(build_outside):
    def build(output, *flags):
        return build_outside(PROGRAMS / "resources/closer.c", "tview-collector", output,
                             "-fPIC", "-Wl,--no-as-needed", *flags)

    helper = os.path.abspath(build("helper.so", "-shared", "-DHELPER"))
    profile("-e", build("closer.so", "-shared", helper), "-e", "usertime",
            build("app", "-DPROGRAM", helper))
    assert below_main("closes") == {("count_close",): 2000}
    assert not [note for note in info()["notes"] if "entering" in note]
