"""The timeline's cursor stays with its thread, on the pinned run of three ranks."""

from contextlib import contextmanager

from pinned_files import unpack
from screen import Screen


@contextmanager
def timeline(rows):
    unpack()
    with Screen("tview", "mpi", size=(100, rows)) as screen:
        screen.after("4", "[4 timeline]", "depth 4")
        yield screen


def test_it_keeps_its_thread_in_a_row_of_several():
    with timeline(10) as screen:
        screen.after("a", "9 threads in 5 rows")
        screen.after("p l o 9", "[mpi-events]", ">node 2 54 0 MPI_Barrier")


def test_it_keeps_its_thread_when_the_rows_are_made_anew():
    with timeline(14) as screen:
        screen.after("j j f Enter", "filter self:", ">rank 2")
        screen.after("a", "9 threads", ">rank 2:0")


def test_a_zoom_can_be_undone_after_the_rows_have_changed():
    with timeline(14) as screen:
        screen.after("+ + a", "9 threads")
        screen.after("Escape", "[4 timeline]", "0.248 to 0.745 s")


def test_a_moment_leads_to_no_table_of_totals():
    with timeline(12) as screen:
        screen.after("j o 9", "[mpi-spans]", ">node 1 52 0")
