"""mem, against programs whose allocations are known, and against valgrind."""

import glob
import re
import signal

import pytest
from pytest import approx

from harness import BUILD, info, need, own_costs, profile, program, report, run, unavailable
from resource_programs import by_line, line, resource_program

MB = 2**20
LEAKS = dict(malloc=(10, 1000), calloc=(1, 77), realloc=(1, 5000), reallocarray=(1, 27),
             memalign=(1, 130), aligned_alloc=(1, 512), posix_memalign=(1, 140), valloc=(1, 150),
             strdup=(1, 12), nothing=(1, 0), handed_over=(1, 24))
CXX_LEAKS = dict(new=(1, 8), array=(1, 100), nothrow=(1, 4), aligned=(1, 192), vector=(1, 24),
                 resize=(1, 8000), after=(1, 9), early=(1, 333))


def expected(source, **values):
    return {
        line(source,
             mark if mark in ("aligned_alloc", "posix_memalign") else mark.replace("_", " ")): value
        for mark, value in values.items()
    }


def leaks(*options):
    return by_line(report("leaks", *options), "blocks", "bytes")


def all_leaks():
    return tuple(sum(int(row[column]) for row in report("leaks")) for column in ("bytes", "blocks"))


def valgrinds(binary):
    need("valgrind")
    found = re.search(r"in use at exit: ([\d,]+) bytes in ([\d,]+) blocks",
                      run("valgrind", binary).stderr)
    return tuple(int(number.replace(",", "")) for number in found.groups())


def cxx_program(*flags):
    library = resource_program("leaks.cpp", "-std=c++17", "-DLIBRARY", "-shared", "-fPIC")
    return resource_program("leaks.cpp", "-std=c++17", library, *flags)


def allocator(name):
    return (glob.glob(f"/usr/lib/*/lib{name}.so.*")
            or unavailable(f"lib{name} is not installed"))[0]


def test_leaks_agree_with_valgrind():
    binary = resource_program("leaks.c")
    assert profile("-e", "mem", binary).stdout == "\n" and info()["notes"] == []
    assert list(report("leaks")[0])[:5] == ["name", "file", "line", "blocks", "bytes"]
    assert leaks() == expected("leaks.c", **LEAKS) and all_leaks() == valgrinds(binary)
    assert own_costs("leaked bytes")[next(path for path in own_costs("leaked bytes")
                                          if path[-1] == "calloc")] == 77
    assert by_line(report("mem"), "calls", "bytes")[line("leaks.c", "handed over")] == (1000, 24000)


def test_leaks_of_cxx_agree_with_valgrind():
    assert profile("-e", "mem", cxx_program()).stdout == "caught\n"
    assert leaks() == expected("leaks.cpp", **CXX_LEAKS)
    # valgrind cannot throw, so it runs only up to there.
    binary = cxx_program("-DUNDER_VALGRIND")
    profile("-e", "mem", binary)
    assert all_leaks() == valgrinds(binary)


@pytest.mark.parametrize("name", ["jemalloc", "tcmalloc_minimal"])
@pytest.mark.parametrize("is_linked", [False, True], ids=["preloaded", "linked"])
def test_over_another_allocator(name, is_linked):
    if not is_linked and "libasan" in run("ldd", BUILD / "bin/measure").stdout:
        pytest.skip("a launcher with AddressSanitizer cannot have another malloc preloaded")
    flags, variables = (["-Wl,--no-as-needed", allocator(name)],
                        {}) if is_linked else ([], {"LD_PRELOAD": allocator(name)})
    profile("-e", "mem", "-e", "pthreads", "-e", "iop", cxx_program(*flags), env=variables)
    assert leaks() == expected("leaks.cpp", **CXX_LEAKS)
    assert not [row for row in report("mem") if row["call"] == "mmap"]


def test_cxx_in_a_module_that_is_loaded_privately():
    library = resource_program("leaks.cpp", "-std=c++17", "-DLIBRARY", "-shared", "-fPIC")
    profile("-e", "mem", "/usr/bin/python3", "-c",
            "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run()", library)
    assert leaks() == expected("leaks.cpp", early=(1, 333))


def test_the_high_water_mark_and_the_heap_over_time():
    profile("-t", "-e", "mem", resource_program("leaks.c"))
    large = {
        at: size
        for at, size in by_line(report("mem-peak"), "bytes").items() if size[0] > 9999
    }
    assert large == expected("leaks.c", base=(4 * MB, ), top=(6 * MB, ))
    heap = [int(row["value"]) for row in report("tracks") if row["track"] == "heap"]
    assert max(heap) == sum(int(row["bytes"]) for row in report("mem-peak")) and heap[-1] < MB
    assert [round(size / MB) for size in heap if size > MB][:6] == [6, 4, 6, 8, 10, 8]
    assert "only totals" in run("db", "report", "leaks", "--time", "0:0.01", status=1).stderr
    run("db", "check")


def test_mappings():
    profile("-e", "mem", resource_program("leaks.c"), "map")
    assert leaks() == expected("leaks.c", holed=(2, 7 * MB), moved=(1, 2 * MB))


def test_a_pause_a_fork_and_a_kill():
    binary = resource_program("leaks.c")
    profile("-e", "mem", binary, "pause")
    assert leaks() == expected("leaks.c", resumed=(1, 42))
    profile("-e", "mem", binary, "fork")
    assert leaks() == expected("leaks.c", **LEAKS, child=(1, 77))
    profile("-e", "mem", binary, "kill", status=-signal.SIGKILL)
    assert leaks().items() >= expected("leaks.c", **LEAKS).items()
    assert by_line(report("mem-peak"), "bytes")[line("leaks.c", "top")] == (6 * MB, )


def test_sampled_figures_are_near_and_say_so():
    profile("-e", "mem:sampled", resource_program("leaks.c"), "churn")
    small, large = (by_line(report("mem"), "calls", "bytes", "leaked")[line("leaks.c", mark)]
                    for mark in ("small", "large"))
    assert small == approx((2000000, 4e8, 1e8), rel=0.15) and large == (1, MB, MB)
    result = run("db", "report", "leaks")
    assert result.stdout.startswith("about ") and "estimates" in result.stderr
    assert all(metric["name"].startswith("estimated") for metric in info()["metrics"])
    assert "in bytes" in run("measure", "-e", "mem@10", "true", status=125).stderr


def test_other_collectors_do_not_count():

    def allocations():
        return {(row["file"], row["line"], row["call"]): row["calls"] for row in report("mem")}

    others = "-t -e walltime -e iot -e pthreads -e sysmon -e mpip -e omptp".split()
    profile("-e", "mem", *others, resource_program("leaks.c"))
    together = allocations(), all_leaks()
    used = {row["path"] for row in report("io") if row["reads"] + row["writes"] != "00"}
    assert {path for path in used if "locale" not in path} == {"<pipe>"}  # it calls setlocale
    assert [row["call"] for row in report("lock-calls")] == ["pthread_create"]
    profile("-e", "mem", resource_program("leaks.c"))
    assert together == (allocations(), all_leaks())


@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["O2", "O0"])
def test_paths_that_look_alike_stay_apart(flags):
    profile("-e", "mem", resource_program("alike.c", *flags))
    costs = own_costs("allocated bytes").items()
    found = {path[path.index("main") + 1:-3]: cost for path, cost in costs if "pad" in path}
    assert found == {("left", ): 2000, ("right", ): 10000, ("outer", "inner"): 100000}


def test_the_cost_of_forgetting_a_block_is_not_the_programs():
    profile("-e", "usertime", "-e", "mem", program("alloc_churn.c"))
    (drop, ) = [row for row in report("functions") if row["name"] == "drop"]
    assert float(drop["cpu time (E)"]) < 0.25 * float(drop["cpu time (I)"])
