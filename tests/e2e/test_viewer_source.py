"""Source and machine code below the viewer's panes, and the names of C++."""

import re
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, marked_line, need, run
from screen import Screen


def test_costs_in_the_margin_hot_lines_and_search(solver, size):
    with Screen("tview", size=size) as screen:
        screen.after("", "code/solver.c:12", "30.0% 12> sum += pull(i);", "10.0% 13 sum -= push")
        screen.after("/ exch Enter", "solver.c:16", "16> void exchange", "5.0% 17 copy(halo);",
                     "30.0% 18 MPI_Wait(request);")
        screen.after("c", "solver.c:5 ~ the call", "35.0% 5> exchange();")
        screen.after("]", "40.0% 4> force();", "Hottest line 1 of")
        screen.after("] ] [", "35.0% 5> exchange();", "Hottest line 2 of")
        screen.after("V / wh.le Enter", "20.0% 20> void copy")
        screen.after("x", "20.0% of the total CPUTIME (sec), or exactly 8 s")


def test_the_editor_a_changed_file_and_a_moved_one(solver):
    Path("editor").write_text('echo "$@" >>calls; cp "$2" seen; chmod u+w "$2"; echo >>"$2"\n')
    measured, moved = solver.read_text(), Path("moved/solver.c").resolve()
    viewer = ("env", "EDITOR=sh editor", "tview")
    with Screen(*viewer) as screen:
        screen.after("", "12> sum += pull(i);", without=["has changed"])
        screen.after("e", "as measured; the file has changed since", "12> sum += pull(i);")
        assert Path("calls").read_text() == f"+12 {solver}\n"

    solver.parent.rename(moved.parent)
    with Screen(*viewer) as screen:
        screen.shows("q quit")
        screen.after("j e", "13> sum -= push(i);", "Your changes are in a copy",
                     without=["has changed"])
        assert Path("seen").read_text() == measured

        moved.write_text("rewritten\n")
        screen.after(f"P {moved.parent} Enter", "has changed", "13> sum -= push(i);")
        moved.write_text(measured[:-1])  # the editor makes it the same again
        screen.after("e", "13> sum -= push(i);", "q quit", without=["has changed"])
        assert Path("calls").read_text().endswith(f"+13 {moved}\n")


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    """The folder of templates.cpp's database, to which the binary has moved since the run."""
    need("g++")
    folder = tmp_path_factory.mktemp("templates")
    run("g++", "-O2", "-g", PROGRAMS / "templates.cpp", "-o", "templates", cwd=folder)
    run("measure", "./templates", cwd=folder)
    run("db", "build", cwd=folder)
    (folder / "moved").mkdir()
    shutil.move(folder / "templates", folder / "moved")
    return folder


def test_long_names_and_the_machine_code_of_a_moved_binary(templates, size):
    need("objdump")
    binary = templates / "moved/templates"
    listing = run("objdump", "-dC", "--no-show-raw-insn", binary).stdout
    (name,) = re.findall(r"^\w+ <(algebra::.*::assign\(.*double\))", listing, re.M)
    address = re.search(r"(\w+):\timul", listing)[1]
    with Screen("tview", templates / "database", size=size) as screen:
        screen.shows("q quit")
        screen.after("2 / assign Enter", "> ▸ algebra::evaluator<..>::assign(",
                     f"% {marked_line('templates.cpp', 'work')} spin(seconds);")
        text = screen.after("x", "function algebra::", "Esc back")
        assert "".join(name.split()) in "".join(text.split())
        screen.after("x a V", "No machine code")
        screen.after(f"P C-u {templates}={binary.parent} Enter", "% ~ > │", "work.h:")
        screen.after("g / imul Enter", f"{address}> ││imul")


def test_a_long_name_does_not_hide_why_there_is_no_machine_code(templates):
    with Screen("tview", templates / "database") as screen:
        screen.shows("q quit")
        screen.after("2 / assign Enter a", "No machine code")


def test_the_title_of_machine_code_names_a_function_whose_name_is_long(templates):
    remap = f"--remap={templates}={templates}/moved"
    with Screen("tview", remap, templates / "database") as screen:
        screen.shows("q quit")
        screen.after("2 / assign Enter a", "assign ~ in templates", "% ~ > │")
