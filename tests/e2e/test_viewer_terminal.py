"""The viewer and its terminal: the mouse, signals, wide characters, traffic and long work."""

import os
import re
import signal
import termios
import unicodedata
from pathlib import Path

import pytest

from harness import program, run, wait_until
from screen import RELEASE, WHEEL_DOWN, WHEEL_UP, Screen, Terminal, mouse


def test_the_mouse(solver):
    with Screen("env", "TERM=xterm", "tview") as screen:
        def click(text, *wanted):
            place = screen.place(text)
            screen.after(mouse(place), *wanted)
            screen.press(mouse(place, RELEASE))

        screen.shows("q quit")
        click("exchange", "> ▸ exchange", "16> void exchange")
        click("exchange", "> ▾ exchange", "MPI_Wait from")
        screen.after(mouse(screen.place("force from"), WHEEL_DOWN), "> ▸ setup")
        screen.after(mouse(screen.place("force from"), WHEEL_UP), "> ▾ exchange")
        click("exclusive", "↓exclusive", "▸ output", "▾ loop at solver.c:3")
        click("lists", "[5 lists]", "[loops]")
        click("modules", "[modules]", "libmpi.so")
        click("flame", "[8 flame]", "q quit")
        click("setup", ">setup", "6.00 s 15.0% of")
        click("time", "[4 timeline]", "rank 3:0")
        x, last = screen.place("EEEEEEEE")[0], screen.place("rank 3:0")[1]
        screen.after(mouse((x + 10, last - 1)), "marked:", ">rank 2:0")
        screen.after(mouse((x + 20, last), RELEASE), "marked:", ">rank 3:0")
        screen.after("Enter", "[1 top-down]", "rank 2-3, time", "50.0% ~ force", without=["setup"])
        screen.after("C-t", "The mouse is off")
        assert screen.control("display", "-p", "#{mouse_any_flag}") == "0\n"


def test_mouse_events_that_arrive_together_all_count(solver):
    with Screen("env", "TERM=xterm", "tview") as screen:
        place = screen.place("exchange")
        screen.after(mouse(place) + mouse(place, RELEASE), "> ▸ exchange")
        screen.after(2 * mouse(place, WHEEL_UP), "> ▾ main")


def test_suspending_gives_the_terminal_back_until_it_resumes(solver):
    script = ('before=$(stty -g); tview; [ "$(stty -g)" = "$before" ] && echo restored; '
              "read line; fg")
    with Screen("sh", "-mc", script) as screen:
        screen.shows("q quit")
        screen.after("2 j", "> ▸ MPI_Wait")
        screen.after("C-z", "restored", without=["MPI_Wait"])
        screen.after("Enter", "[2 bottom-up]", "> ▸ MPI_Wait", "q quit")
        screen.after("Down", "> ▸ copy")
        screen.after("q", "status 0")


def test_wide_characters_keep_their_columns():
    def width(text):
        return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in text)

    Path("stacks").write_text(f"main;a{'計算' * 40} 50\nmain;行列の積 25\nmain;größe 25\n")
    with Screen("tview", "stacks") as screen:
        text = screen.after("", "50.0% ~ a計算計算 ~ ..", "25.0% ~ größe", "q quit")
        assert 78 <= width(next(line for line in text.splitlines() if "計算" in line)) <= 80
        screen.after("/ 行列式 BSpace の", "25.0%> 行列の積", "/行列の_")
        text = screen.after("Enter o 8", "│a計算 ~ │größe >行列の積", "q quit")
        line = next(line for line in text.splitlines() if "größe" in line)
        assert [width(line[:edge.start()]) for edge in re.finditer("[│>]", line)] == [0, 40, 60]


def test_it_sends_nothing_when_idle_and_two_rows_for_a_move(solver):
    with Terminal("tview") as terminal:
        terminal.answer(marker=b"quit")
        terminal.answer("v")
        assert terminal.is_silent(0.5) and terminal.answer("\x18") == b""  # a key without a meaning
        sent = terminal.answer("j", b"solver.c:13")
        assert re.findall(rb"solver.c:\d+", sent) == [b"solver.c:12", b"solver.c:13"]
        assert len(re.sub(rb"\x1b[\[(][\d;?]*.", b"", sent)) <= 2 * 80 and len(sent) < 600


def test_long_work_shows_progress_and_can_be_cancelled():
    Path("stacks").write_text("".join(f"main;f{i:02} {i}\n" for i in range(1, 100)))
    clock = program("slow_clock.c", "-shared", "-fPIC")
    with Screen("env", f"LD_PRELOAD={clock}", "ASAN_OPTIONS=verify_asan_link_order=0", "tview",
                "stacks") as screen:
        screen.after("", "↓inclusive", "f99", "f98", "q quit")
        Path("slow").touch()
        screen.after("S", "sorting [# ~ % Esc cancels")
        assert wait_until(lambda: not Path("slow").exists())
        screen.after("Escape", "Cancelled.", without=["Esc cancels"])
        screen.after("Enter", "↓inclusive", "f99", "f98", "q quit")
        screen.after("S j g", "↓name", "f01", "f02")
        Path("slow").touch()
        screen.after("B", "by thread [ ~ % Esc cancels")
        assert wait_until(lambda: not Path("slow").exists())
        screen.after("Escape", "f01", "B shows the spread again", without=["mean"])


def test_searching_a_long_table_shows_progress_and_can_be_cancelled():
    run("measure", "-q", "-e", "iot", "dd", "if=/dev/zero", "of=out", "bs=1", "count=30000")
    run("db", "build")
    clock = program("slow_clock.c", "-shared", "-fPIC")
    with Screen("env", f"LD_PRELOAD={clock}", "ASAN_OPTIONS=verify_asan_link_order=0", "tview",
                "database") as screen:
        screen.after("9 9 9", "60,0", "rows")
        Path("slow").touch()
        screen.after("/ @", "searching [# ~ % Esc cancels")
        assert wait_until(lambda: not Path("slow").exists())
        screen.after("Escape", "Cancelled.")
        screen.after("Enter / @", "no match")
        Path("slow").touch()
        screen.after("@", "no match", "/@@")
        assert Path("slow").exists()


@pytest.mark.parametrize("ending", ["q", "hang-up", signal.SIGTERM, signal.SIGINT])
def test_every_way_out_ends_it_and_restores_the_terminal(solver, ending):
    def dispositions():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with Terminal("tview", preexec_fn=dispositions) as terminal:
        terminal.answer(marker=b"quit")
        if ending == "hang-up":
            terminal.hang_up()
            assert terminal.viewer.wait(30) in (0, 1)
            return
        os.write(terminal.ours, b"q") if ending == "q" else terminal.viewer.send_signal(ending)
        assert terminal.viewer.wait(30) == (0 if ending == "q" else -ending)
        assert termios.tcgetattr(terminal.theirs) == terminal.first_modes


@pytest.mark.parametrize("moment", [[], ["AFTER_FREEING=1"]], ids=["restoring", "freeing"])
def test_a_signal_while_it_gives_the_terminal_back(moment):
    Path("stacks").write_text("main 1\n")
    library = program("late_signal.c", "-shared", "-fPIC")
    with Terminal("env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=verify_asan_link_order=0", *moment,
                  "tview", "stacks") as terminal:
        terminal.answer(marker=b"quit")
        os.write(terminal.ours, b"q")
        assert terminal.viewer.wait(30) == -signal.SIGTERM
        assert termios.tcgetattr(terminal.theirs) == terminal.first_modes
