"""The summary's figures, on databases whose costs are known."""

from pathlib import Path

import pytest
from pytest import approx

import hpc_writer as hpc
from forger import forge, replace_columns
from harness import report, run
from pinned_files import unpack
from screen import Screen

CPU, WALL = "cpu time (sec)", "wall time (sec)"
LIBM = {"module": "/lib/libm.so.6", "file": None, "line": 0}
LIBC = {**LIBM, "module": "/lib/libc.so.6"}


def build(roots, threads, length, lanes=None):
    """Each thread is its ids and its costs: of CPU time, where a key names no metric."""
    costs = [{key if isinstance(key, tuple) else (key, CPU): cost for key, cost in own.items()}
             for _, own in threads]
    trace = [(10**18, next(iter(costs[0]))[0]), (10**18 + int(length * 10**9), None)]
    hpc.write_database("given", [hpc.entry(*roots)],
                       [hpc.Thread(ids, own, trace) for (ids, _), own in zip(threads, costs)],
                       {metric: list(hpc.SCOPES) for own in costs for _, metric in own})
    run("db", "build", "given")
    forge("database", lambda text, _: text, lambda _, text: text.removesuffix(" (sec)"))
    if lanes:
        replace_columns(Path("database/columns.bin"), {"threads.lane": lanes})


def rows(section, *options):
    return {row["name"]: row for row in report("summary", *options) if row["section"] == section}


def page(*options):
    return " ".join(run("db", "report", *options).stdout.split())


def build_threads(costs, lanes, length):
    """The first thread only joins them."""
    join, work = hpc.line(2), hpc.line(9)
    build([hpc.call("main", join), hpc.call("work", work)],
          [({"THREAD": 0}, {join: 0.01}),
           *(({"THREAD": 1 + i}, {work: cost}) for i, cost in enumerate(costs))],
          length, [1, *lanes])


@pytest.mark.parametrize("lanes", [[2, 3], [2, 3, 3, 2], [2, 3, 3, 2, 3, 3, 2, 3]])
def test_a_team_that_is_created_for_each_step_has_one_balance(lanes):
    steps = len(lanes) // 2
    build_threads([2 / steps, 8 / steps] * steps, lanes, 10)
    assert float(rows("finding")["imbalance"]["value"]) == approx(3)
    assert "load balance 62.5% x time at work 80.0%" in page()
    assert ("Thread 2 and its successors do 8.00 s" if steps > 1 else "Thread 2 does 8") in page()
    assert ("in turn" if steps > 1 else "helper") in run("db", "report", "balance").stderr


@pytest.mark.parametrize("costs, lanes", [([4, 1, 1, 1, 1], [2, 3, 3, 3, 2]),
                                          ([4, 1, 4, 1], [2, 3, 3, 2])])
def test_threads_that_form_no_steps_have_no_balance(costs, lanes):
    build_threads(costs, lanes, 5)
    assert list(rows("efficiency")) == ["parallel efficiency"] and not rows("finding")
    assert "balance is not known" in page()


def test_a_functions_figure_has_the_libraries_that_it_calls():
    own, rest, exp, log = hpc.line(5), hpc.line(3), hpc.call("exp", **LIBM), hpc.call("log", **LIBM)
    write = hpc.call("write", **LIBC)
    main = hpc.call("main", rest, hpc.line(2, hpc.call("chem", own, hpc.line(6, exp, log, write))))
    late = {rest: 4, own: 0.75, exp: 1.5, log: 0.75, write: 0.75}
    build([main], [({"RANK": rank}, late if rank == 1 else {rest: 2.5}) for rank in range(3)], 8)
    assert "late in chem" in page() and "2.50 s of the excess is here" in page()
    with Screen("tview", pane=None) as screen:
        screen.after("", ">1. Rank 1 is late in chem")
        screen.after("Enter", "[1 top-down]", "3.75 s ~ > ~ chem")


def test_a_serial_function_has_them_too():
    own, shared, log = hpc.line(5), hpc.line(9), hpc.call("log", **LIBM)
    stub = hpc.call("log@plt", file=None, line=0)
    build([hpc.call("main", hpc.line(2, hpc.call("entropy", own, hpc.line(6, log, stub)),
                                     hpc.call("work", shared)))],
          [({"THREAD": 0}, {own: 1, log: 2, stub: 1, shared: 2}), ({"THREAD": 1}, {shared: 2})],
          6)
    assert "Serial section in entropy" in page() and "4.00 s, 4.00 s of it here" in page()


def test_the_first_threads_part_of_a_region_is_not_serial():
    first, second, alone = hpc.line(9), hpc.line(9), hpc.line(5)
    gomp = {**LIBM, "module": "/lib/libgomp.so.1"}
    region = "main::{OpenMP region@8}"
    build([hpc.call("main", hpc.line(2, hpc.call("GOMP_parallel", hpc.call(region, first), **gomp),
                                     hpc.call("dump", alone))),
           hpc.call("gomp_thread_start", hpc.call(region, second), **gomp)],
          [({"THREAD": 0}, {first: 4, alone: 2}), ({"THREAD": 1}, {second: 4})], 10)
    assert list(rows("finding")) == ["serial section"]
    assert "Serial section in dump" in page() and "2.00 s, 2.00 s of it here" in page()


def sampled_in_mpi(rank):
    """That includes MPI_Init and MPI_Finalize, which no collector times."""
    total, depth = 0, None
    for row in report("top-down", f"--rank={rank}", "mpi"):
        if depth is None or int(row["depth"]) <= depth:
            is_mpi = "libmpi" in row["module"] or row["name"].startswith("MPI_")
            depth = int(row["depth"]) if is_mpi else None
            total += float(row["cpu time (I)"]) * is_mpi
    return total


def test_mpi_has_the_time_that_its_collector_took():
    unpack()
    time = rows("time", "mpi")
    timed = sum(max(float(row["mpi_s"]), sampled_in_mpi(row["rank"]))
                for row in report("mpi-ranks", "mpi"))
    assert float(time["MPI"]["value"]) == approx(timed, rel=0.001)
    assert sum(float(row["share"]) for row in time.values()) == approx(1)


def test_a_lock_could_save_the_mean_wait_of_its_threads():
    join, work, lock = hpc.line(2), hpc.line(9), hpc.call("pthread_mutex_lock", **LIBC)
    build([hpc.call("main", join), hpc.call("run", work, hpc.line(8, lock))],
          [({"THREAD": 0}, {join: 1, (join, WALL): 1}),
           *(({"THREAD": i}, {work: 1, (work, WALL): 1, (lock, WALL): i}) for i in (1, 2, 3))], 5)
    assert float(rows("finding")["contended lock"]["value"]) == approx(2)


def test_measuring_is_not_the_programs_time():
    work, ours = hpc.line(2), hpc.call("<measuring>", module=None, file=None, line=0)
    write = hpc.call("write", inside := hpc.line(1, file=None), ours, **LIBC)
    build([hpc.call("main", work, hpc.line(3, write))],
          [({"THREAD": 0}, {work: 1, inside: 5, ours: 4})], 10)
    assert "computing 10.0%, I/O 50.0%, measuring 40.0%" in page()
    assert "measuring itself took 40.0%" in page()


def test_a_librarys_loop_leads_to_the_programs_line_and_shares_are_those_of_the_rows():
    header = "/usr/include/c++/12/bits/stl_tree.h"
    own, search = hpc.line(4), hpc.line(1951, file=header)
    find = hpc.call("find", hpc.loop(1950, search, file=header), relation=hpc.INLINED, file=header)
    idle = hpc.call("nanosleep", **LIBC)
    build([hpc.call("main", hpc.loop(3, own), hpc.line(40, find), hpc.line(41, idle))],
          [({"THREAD": 0}, {own: 6, search: 4, (own, WALL): 6, (search, WALL): 4,
                            (idle, WALL): 10})], 20)
    assert "40.0% a.c:40 in main (with library code)" in page()
    assert "60.0% loop at a.c:3" in page() and "below, of all cpu time" in page()


def test_a_selection_has_its_own_samples():
    Path("script").write_text("".join(
        f"app 1/{1 + (i % 4 == 0)} {1 + i / 1000:.6f}: 1000000 cpu-clock:\n"
        "\t401000 work+0x0 (/no/app)\n\n" for i in range(400)))
    assert "about 100 of the run's 400 samples" in page("--thread", "1", "script")
    assert "400 samples," in page("script")


def test_a_killed_job_is_not_said_to_run():
    unpack()
    assert "had not reached its end" in page("killed") and "still running" not in page("killed")
