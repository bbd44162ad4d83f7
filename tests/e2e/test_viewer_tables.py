"""Tables and the ways to them and from them, on the pinned run, whose numbers never change."""

from contextlib import contextmanager

import pytest

from forger import forge
from harness import report
from pinned_files import unpack
from screen import Screen


@pytest.fixture(autouse=True)
def database(in_empty_folder):
    unpack()


@contextmanager
def viewer(*options, pane="top-down"):
    with Screen("tview", *options, size=(100, 24), pane=pane) as screen:
        screen.shows("q quit")
        yield screen


def test_selecting_a_row_keeps_the_time_unless_it_has_its_own():
    with viewer("--time=1:3.8") as screen:
        screen.after("9", ">node 0 51 0 262 ms 311 ms")
        screen.after("Space", "[1 top-down]", "thread p51:0, time 1:3.8", "311 ms 100.0%")
        screen.after("T C-u Enter 9 9 9", "[gpu-calls]")
        screen.after("Space", "[1 top-down]", "thread p111:0, time 3.")


def test_a_finding_without_a_subject_opens_its_own_table():
    """Ranks that have none of the wall time count as not sampled."""
    forge("database", lambda text, _: text,
          lambda _, text: "wall time" if text == "OpenMP idle" else text)
    with viewer("--rank=0-2", pane="summary") as screen:
        screen.after("", "Imbalance of ranks")
        screen.after("/ Imbalance Enter Enter", "[M MPI]", "[ranks]")
        screen.after("Escape", "[0 summary]")


def test_a_finding_does_not_affect_a_later_jump():
    with viewer(pane="summary") as screen:
        screen.after("", "2. Rank 1 is late\n")
        screen.after("j Enter", "[6 balance]")
        screen.after("1 o 4", "[4 timeline]", "rank 1 waits:0", "share of the time shown",
                     without=["summary:"])


def test_a_table_is_reversed_in_its_own_order_too():
    with viewer() as screen:
        screen.after("9", ">node 0 51 0", "node 0 51 1")
        screen.after("r", ">node 111 5", "node 111 4", "own order, reversed", without=["↑", "↓"])
        screen.after("M r", "[sites]", ">MPI_Irecv ~ 1.08 us", "MPI_Wait ~ 3.41 us", "reversed")
        screen.after("r", ">MPI_Bcast ~ 200 ms", "MPI_Allreduce ~ 199 ms", "own order",
                     without=["reversed"])
        screen.after("s r", "call ↑", ">MPI_Waitall")


@pytest.mark.parametrize("way", ["cycle", "refused jump"])
def test_each_table_keeps_its_order_cursor_and_columns(way):
    place = "[threads]", "\n rank pid thread cpu time↓", "1 52 0 693 ms", "> 2 54 0 514 ms"
    with viewer() as screen:
        screen.after("9 s s s s s j l", *place)
        if way == "cycle":
            screen.after("9 9", "[gpu-calls]", "\n host rank pid thread site")
            screen.press(*"9" * len(report("tables")), "9")
        else:
            screen.after("0", "2. Rank 1 is late\n")
            screen.after("j o 9", "The tables pane has nothing of that")
            screen.press("9")
        screen.after("", *place)


@pytest.mark.parametrize("kind, key, label", [("rank", "R", "Ranks"), ("thread", "T", "Threads")])
def test_several_selections_are_edited_together_or_one_by_one(kind, key, label):
    with viewer(f"--{kind}=0", f"--{kind}=2") as screen:
        screen.after(key, f"{label}: 0,2_")
        screen.after("Enter", f"{kind} 0,2 ", without=[f"{label}:"])
    with viewer(f"--{kind}=0", f"--{kind}=2") as screen:
        screen.after("L Enter C-u 1 Enter", f"{kind} 2, {kind} 1 ")


def test_a_selection_is_not_cut_to_fit_the_prompt():
    with viewer("--rank=" + "0," * 2100 + "2") as screen:
        screen.after("R", "too long to edit", without=["Ranks:"])
