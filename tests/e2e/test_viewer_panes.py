"""Each pane of the viewer, small and large, on the `solver` run, whose numbers are known."""

import re
from pathlib import Path

import pytest
from pytest import approx

from harness import profile, program
from screen import RELEASE, Screen, mouse


@pytest.fixture
def screen(solver, size):
    with Screen("tview", size=size) as screen:
        screen.shows("q quit")
        yield screen


def test_top_down_bottom_up_and_flat(screen):
    screen.after("", "[1 top-down]", "40.0 s 100.0% ~ total", "30.0 s 75.0% ~ loop at solver.c:3",
                 "16.0 s 40.0% 16.0 s 40.0% ~ force from solver.c:4", "30.0% ~ > solver.c:12",
                 "14.0 s 35.0% ~ ▸ exchange", "6.00 s 15.0% ~ ▸ setup", "4.00 s 10.0% ~ ▸ output")
    screen.after("v / ^exch Enter z", "zoomed", "14.0 s 35.0% ~ >▾ exchange",
                 "12.0 s 30.0% ~ MPI_Wait", "2.00 s 5.0% ~ copy", without=["main", "force"])
    screen.after("*", "main", without=["zoomed"])
    screen.after("z", "zoomed")
    screen.after("Z", "main", "force", "> ▾ exchange", without=["zoomed"])
    screen.after("- / ^c.*(py|at)$ Enter", "▾ exchange", "2.00 s 5.0% ~ > ▸ copy", "▸ setup")
    screen.after("n", "▾ setup", "6.00 s 15.0% ~ > ▸ copy from solver.c:9")
    screen.after("N", "> ▸ copy from solver.c:17")

    screen.after("g 0 H", "[1 top-down]", "> solver.c:12")
    screen.after("2 j j l", "[2 bottom-up]", "16.0 s 40.0% ~ force", "12.0 s 30.0% ~ MPI_Wait",
                 "8.00 s 20.0% ~ > ▾ copy", "6.00 s 15.0% ~ ← setup", "2.00 s 5.0% ~ ← exchange")
    screen.after("3", "[3 flat]", "40.0 s 100.0% 28.0 s 70.0% ~ ▾ app", "▾ solver.c",
                 "16.0 s 40.0% ~ force", "8.00 s 20.0% ~ copy", "12.0 s 30.0% ~ libmpi.so")
    screen.after("F F", "flattened 2", "▾ force", "12.0 s 30.0% ~ MPI_Wait", "▸ copy",
                 without=["▾ app", "▾ solver.c"])
    screen.after("u u", "▾ app", "▾ solver.c", "▾ force", without=["flattened"])


def test_lists_sorting_and_columns(screen):
    screen.after("v 5", "[loops]", "16.0 s 40.0% 16.0 s 40.0% ~ loop at solver.c:11 in force",
                 "30.0 s 75.0% ~ loop at solver.c:3 in main")
    screen.after("5 5", "[lines]", "12.0 s 30.0% ~ solver.c:12 in force",
                 "8.00 s 20.0% ~ solver.c:20 in copy", "4.00 s 10.0% ~ solver.c:13 in force")
    screen.after("5", "[modules]", "28.0 s 70.0% ~ app", "12.0 s 30.0% ~ libmpi.so")
    screen.after("5 5", "[functions]", "↓exclusive", "force", "MPI_Wait", "copy", "output", "main")
    screen.after("S", "↓inclusive", "main", "force", "exchange", "MPI_Wait", "copy", "setup")
    screen.after("r", "↑inclusive", "setup", "copy", "MPI_Wait", "exchange", "force", "main")
    screen.after("S", "↓name", "copy", "exchange", "force", "main", "output", "setup")
    screen.after("%", "40.0% 40.0% ~ force", without=["16.0 s"])
    screen.after("%", "16.0 s 16.0 s ~ force", without=["40.0%"])
    screen.after("% C j Space", "[x] CPUTIME (sec) (I)", ">[ ] CPUTIME (sec) (E)")
    screen.after("Escape", "16.0 s 40.0% ~ force", without=["40.0% 16.0 s"])
    screen.after("B", "over 4 ranks", "3.00 s 0 4.00 s 7.00 s 2 42.9% ~ ▃▃█▃ ~ force")
    screen.after("B s m", "GKER (sec)", "750 ms 100.0% ~ output", "500 ms 66.7% ~ fft",
                 "250 ms 33.3% ~ scan")


def bar_heights(text):
    """Of the plot's bars, from left to right, in eighths of a line."""
    lines = [line.partition("│")[2].ljust(200) for line in text.splitlines() if "│" in line]
    return [sum(" ▁▂▃▄▅▆▇█".index(line[bar.start()]) for line in lines)
            for bar in re.finditer(r"\S+", lines[-1])]


def test_balance_and_the_plots(screen):
    def plot(keys, title, labels, heights):
        title = f"excl {title} min 3.00 s at 0 mean 4.00 s max 7.00 s at 2"
        bars = bar_heights(screen.after(keys, title, labels))
        assert [max(heights) * bar / max(bars) for bar in bars] == approx(heights, abs=0.15)

    screen.after("6", "[6 balance]", "↓lost",
                 "3.00 s 0 4.00 s 7.00 s 2 42.9% 3.00 s ▃▃█▃ ~ > force",
                 "2.00 s 0 2.00 s 2.00 s 0 0.0% 0 ~ copy", "0 2 3.00 s 4.00 s 0 25.0% ~ MPI_Wait")
    plot("p", "by rank", "0 1 2 3\n", [3, 3, 7, 3])
    plot("p", "sorted by rank", "2 0 1 3\n", [7, 3, 3, 3])
    plot("p", "histogram by rank", "\n 3.00 s", [3, 1])
    screen.after("p p V j j", "rank 2 has 7.00 s")
    screen.after("Enter 1", "rank 2 ~ U whole run", "7.00 s 70.0% ~ force")


def boxes(text):
    """Where each named box of the flame graph starts, in percent of the whole."""
    lines = text.splitlines()
    width = 80 if len(lines) == 24 else 200
    return {box[1].strip(): 100 * box.start() / width
            for line in lines for box in re.finditer("[│>]([^│>]+)", line)}


def test_calls_and_flame(screen):
    screen.after("v / copy Enter 7", "[7 calls]", "6.00 s 15.0% ~ caller setup",
                 "2.00 s 5.0% ~ caller exchange", "8.00 s 20.0% ~ > copy")
    screen.after("k h", "14.0 s 35.0% ~ caller main", "> exchange",
                 "12.0 s 30.0% ~ callee MPI_Wait", "2.00 s 5.0% ~ callee copy")
    screen.after("l", "12.0 s 30.0% ~ caller exchange", "> MPI_Wait", without=["copy"])
    screen.after("Escape", "caller main", "> exchange")

    text = screen.after("o 8", "[8 flame]", "│main", ">exchange", "14.0 s 35.0% of CPUTIME")
    wanted = {"main": 0, "exchange": 0, "MPI_Wait": 0, "force": 35, "output": 75, "setup": 85}
    assert {name: boxes(text)[name] for name in wanted} == approx(wanted, abs=1.5)
    text = screen.after("Enter", ">exchange", "│copy", "zoomed to 35.0%", without=["force"])
    assert boxes(text)["copy"] == approx(100 * 12 / 14, abs=1.5)
    screen.after("* / force Enter", "│exchange >force", "16.0 s 40.0% of CPUTIME")


def phases(text, label):
    """The letters of a row of the timeline, and how many tenths of the row each run takes."""
    cells = re.search(rf"{label} +(\S+)", text)[1].upper()
    runs = [run[0] for run in re.finditer(r"(.)\1*", cells)]
    return "".join(run[0] for run in runs), [10 * len(run) / len(cells) for run in runs]


def test_the_timeline_with_its_depths_and_summary(screen):
    text = screen.after("4", "[4 timeline]", "every depth of rank 0:0", "0 │main",
                        "1>│setup │force │exchange │out", "2 │copy ~ │MPI_Wait", "F 39.3% force",
                        "E 34.4% exchange", "S 14.7% setup", "O 11.7% output")
    assert phases(text, "rank 1:0") == ("SFEO", approx([1.5, 3, 4.5, 1], abs=0.2))
    assert phases(text, "rank 2:0") == ("SFEO", approx([1.5, 7, 0.5, 1], abs=0.2))
    text = screen.after("v", "summary:", "\n 0 SSS ~ OOO\n", "39.3% force", without=["every depth"])
    layers = text.partition("summary:")[2].partition("share of the time")[0].splitlines()[1:-1]
    at_six = "".join(layer.ljust(200)[len(layers[-1]) * 2 // 3] for layer in layers).strip()
    assert re.fullmatch("E+F+", at_six) and at_six.count("F") == approx(len(at_six) / 4, abs=0.6)
    screen.after("v F 2 Enter ]", "depth 2 of 2", "rank 2:0", "70.0% force", "20.0% copy",
                 without=["summary:", "rank 1:0", "MPI_Wait"])


def test_tables_and_clusters(screen):
    screen.after("9", "[threads] ~ 5 rows", "0 0 10.0 s 0 app", "0 1 0 750 ms app GPUCONTEXT",
                 "3 0 10.0 s 0 app")
    screen.after("Enter", "rank 0", "Esc back")
    screen.after("q d", "d does nothing in this pane")
    screen.after("9", "[clusters]", "1 3 0-1,3 10.0 s MPI_Wait 4.00 s 0",
                 "2 1 2 10.0 s force 7.00 s 3.00 s")
    screen.after("Space", "[1 top-down]", "rank 0-1,3", "13.5 s 45.0% ~ exchange",
                 "9.00 s 30.0% ~ force")
    screen.after("U 9 9", "[gpu]", "scan 9.00 s 9.25 s 250 ms", "fft 9.25 s 9.75 s 500 ms")
    screen.after("S", "time_s↓", "> 0 1 fft", "scan")
    screen.after("/ sc.n Enter v", "> 0 1 scan", "solver.c:7", "7> output();")
    screen.after("x", "time_s 0.25 s", "call path scan", "output", "main")
    screen.after("q Enter", "[1 top-down]", "> scan")
    screen.after("Escape o 4", "[4 timeline]", ">rank 0:1 GPU", "stack at 9.1", "1> output",
                 "2 scan")


def test_every_tab_has_its_name_at_80_columns():
    names = "1 top 2 bottom 3 flat 4 time 5 lists 6 bal 7 calls 8 flame 9 tables 0 sum".split()
    tabs = dict(zip(names[::2], names[1::2]))
    Path("folded").write_text("main 1\n")
    profile("-e", "omptp", "-e", "mem", "-e", "iop", "-e", "pthreads", "-e", "sysmon",
            "-e", "usertime", program("answers/critical.c", "-fopenmp"))
    others = {"O": "OpenMP", "Y": "memory", "E": "system"}
    for given, expected, height in (("folded", tabs, 1), ("database", {**tabs, **others}, 2)):
        with Screen("env", "TERM=xterm", "tview", given) as screen:
            screen.shows("q quit")
            for key, name in reversed(expected.items()):
                place = screen.place(f"{key} {name}")
                screen.press(mouse(place), mouse(place, RELEASE))
                top = "".join(screen.shows(f"[{key} {name}").splitlines()[:height])
                assert all(f"{other} {word}" in top for other, word in expected.items()), top
