"""The OpenMP pane, and regions in the timeline."""

from harness import marked_line, profile
from openmp_programs import offloading_program, omp_program
from screen import Screen


def test_regions_their_threads_and_their_waits(size):
    profile("-t", "-e", "omptp", omp_program("regions.c", "gcc"))
    uneven, lock = (marked_line("omp/regions.c", mark) for mark in ("uneven", "lock"))
    with Screen("tview", size=size) as screen:
        screen.after("", "[1 top-down]", " O O")
        screen.after("O", "[regions]", "total region time", "regions.c:9 1234")
        screen.after(f"/ c:{uneven} Enter", f">regions.c:{uneven} 5 ", "member work wait idle")
        screen.after("v", "#pragma omp parallel num_threads(TEAM)")
        screen.after("v Enter", "[1 top-down]", f"> ~ parallel region at regions.c:{uneven}")
        screen.after("Escape O", "[hot regions]", "region_id", "Parallel 1234 0")
        screen.after("O", "[threads]", f"regions.c:{uneven} 0 3")
        screen.after("O", "[waits]", f"lock regions.c {lock} 1")
        screen.after("/ lock Enter Enter", "[1 top-down]", "> ~ <omp lock wait>")
        screen.after("o 4", "[4 timeline]", "<omp lock wait>")


def test_transfers_and_a_run_without_regions(size):
    profile("-e", "omptp", offloading_program())
    with Screen("tview", size=size) as screen:
        screen.after("O O", "TransferFromDevice 3 48000")
        screen.after("A", "no GPU operations", "-e cuda")
