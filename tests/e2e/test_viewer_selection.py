"""Selections, filters and formulas in the viewer, and jumps between its panes."""

import re

import pytest
from pytest import approx

from screen import Screen


@pytest.fixture
def screen(solver):
    with Screen("tview") as screen:
        screen.shows("q quit")
        screen.after("v", "▸ output", without=["pull(i)"])
        yield screen


def test_ranks_and_threads(screen):
    screen.after("R 9 Enter", "no such rank", "Ranks: 9")
    screen.after("C-u 1-2 Enter", "rank 1-2", "20.0 s 100.0% ~ total", "10.0 s 50.0% ~ force",
                 "5.00 s 25.0% ~ exchange")
    screen.after("6", "over 2 ranks", "3.00 s 1 5.00 s 7.00 s 2 28.6% 2.00 s ~ force")
    screen.after("U 1 T 1 Enter m", "thread 1", "750 ms 100.0% ~ output", without=["force"])
    screen.after("U m", "40.0 s 100.0% ~ total", "6.00 s 15.0% ~ setup", without=["thread 1"])


def test_a_time_range_recomputes_the_profile(screen):
    screen.after("t 4:6 Enter", "time 4:6", "8.00 s 100.0% ~ total", "4.50 s 56.2% ~ exchange",
                 "3.50 s 43.8% ~ force", without=["setup", "output"])
    screen.after("U 4 j j Space j" + " l" * 10, "marked:", ">rank 2:0")
    text = screen.after("Enter", "[1 top-down]", "rank 1-2, time", "50.0% ~ force", "q quit")
    start, end = map(float, re.search(r"time ([\d.]+):([\d.]+)", text).groups())
    assert (start, end) == approx((5, 6.6), abs=0.15)
    assert float(re.search(r"([\d.]+) s 100.0%", text)[1]) == approx(2 * (end - start), abs=0.01)
    screen.after("2", "rank 1-2, time", "50.0% ~ force", "MPI_Wait", without=["setup", "output"])


def test_the_three_filters(screen):
    screen.after("g + f exch* Enter", "filter self:exch*", "12.0 s 30.0% ~ MPI_Wait",
                 "2.00 s 5.0% ~ copy", without=["exchange"])
    screen.after("L Enter Tab Enter q", "filter descendants:exch*",
                 "14.0 s 35.0% 14.0 s 35.0% ~ exchange", without=["MPI_Wait"])
    screen.after("L Enter Tab Enter q 2", "filter subtree:exch*", "16.0 s 40.0% ~ force",
                 "40.0 s 100.0% 14.0 s 35.0% ~ main", "6.00 s 15.0% ~ copy",
                 without=["exchange", "MPI_Wait"])
    screen.after("L Space", "[ ] filter subtree:exch*")
    screen.after("q", "12.0 s 30.0% ~ MPI_Wait", "8.00 s 20.0% ~ copy")
    screen.after("f nothing Enter", "matches no whole name")


def test_a_formula_shows_where_it_is_wrong_and_can_be_mended_there(screen):
    text = screen.after("= share=100*$1/*@1 Enter", "must come here", "↓\n", "Formula: ~ *@1")
    arrow, formula = text.splitlines()[-2:]
    assert formula[arrow.index("↓"):] == "*@1"
    screen.after("DC Enter", "share", "40.0 s 100.0% 100 ~ total", "30.0% 30 ~ solver.c:12",
                 "14.0 s 35.0% 35 ~ exchange")


def test_jumps_keep_to_the_same_code_and_lead_back(screen):
    screen.after("/ MPI Enter o 2", "[2 bottom-up]", "> ▸ MPI_Wait")
    screen.after("o 3", "[3 flat]", "▾ libmpi.so", "> MPI_Wait")
    screen.after("o 5", "[functions]", "> MPI_Wait")
    screen.after("o 6", "[6 balance]", "> MPI_Wait")
    screen.after("o 7", "[7 calls]", "caller exchange", "> MPI_Wait")
    screen.after("o 8", "[8 flame]", ">MPI_Wait")
    screen.after("o 4", "where it runs", "rank 1:0 - ~ -M ~ M-", "M 29.4% MPI_Wait",
                 without=["rank 2:0 ~ M"])
    screen.after("Escape", "[8 flame]", ">MPI_Wait")
    screen.after("4 / setup Enter o 1", "[1 top-down]", "> ▸ setup")
    screen.after("/ output Enter l / fft Enter o 9", "[gpu]", "> 0 1 fft")
