"""The viewer, as a person sees it in tmux."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from harness import PROGRAMS, ROOT, marked_line, profile, program, run
from screen import Screen, cursor_row


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """A database of split.c whose binary and source are gone, and the program's own timings."""
    folder = tmp_path_factory.mktemp("split")
    for name in ("split.c", "work.h"):
        shutil.copy(PROGRAMS / name, folder)
    run("gcc", "-O2", "-g", "split.c", "-o", "split", cwd=folder)
    truth = json.loads(run("measure", "-t", "./split", cwd=folder).stdout)
    run("db", "build", cwd=folder)
    moved = shutil.move(folder / "database", tmp_path_factory.mktemp("moved"))
    shutil.rmtree(folder)
    return moved, {name: 100 * part / sum(truth.values()) for name, part in truth.items()}


def loop(mark):
    return f"loop at split.c:{marked_line('split.c', mark + ' loop')}"


def row(screen, name):
    """The indentation and the inclusive percentage of the first row with that name."""
    line = next(line for line in screen.splitlines()[2:] if re.search(rf" {name}\b", line[30:]))
    return line.index(name), float(re.search(r"([\d.]+)%", line)[1])


def test_three_panes_show_the_split_and_the_nesting(split):
    database, share = split
    with Screen("tview", database, size=(120, 70)) as screen:
        screen.shows("[1 top-down]")
        for keys, title in ((["g", "+"], "[1 top-down]"), (["3", "g", "+"], "[3 flat]")):
            screen.press(*keys)
            text = screen.shows(title, loop("mix"), loop("light"))
            heavy, outer, inner = (row(text, n) for n in ("heavy", loop("outer"), loop("inner")))
            calling, mix = row(text, loop("calling")), row(text, "mix")
            assert heavy[0] < outer[0] < inner[0] and outer[0] == calling[0] < mix[0]
            assert (heavy[1], inner[1], mix[1], row(text, "light")[1]) == approx(
                (100 - share["light"], share["nest"], share["inlined"], share["light"]), abs=3)
        screen.press("2", "j", "j", "H")
        text = screen.shows("[2 bottom-up]", "mix (inlined)", "← heavy at", "← main at")
        assert row(text, "← heavy")[1] == approx(share["inlined"], abs=3)


def test_moving_sorting_searching_and_the_source(split):
    with Screen("tview", split[0]) as screen:
        screen.shows("i < steps * 4")  # it opens on the hot path
        screen.press("-")
        screen.until(lambda text: "heavy" not in text)
        screen.press("/", "l", "i", "g", "Enter")
        screen.cursor_on("▸ light")
        screen.shows("> NOINLINE static uint64_t light")
        screen.press("c")
        screen.shows(">     sink = light(2, unit);")
        screen.press("Right", "Down")
        screen.cursor_on(loop("light"))
        screen.press("h", "h")
        text = screen.cursor_on("▸ light")
        assert text.index("heavy") < text.index("▸ light")
        screen.press("r")
        text = screen.shows("↑inclusive")
        assert text.index("▸ light") < text.index(" heavy")
        screen.press("s")
        screen.shows("↓exclusive")
        screen.press("Escape")
        screen.cursor_on("_start")
        screen.press("H")
        screen.shows(loop("inner"))
        screen.press("v")
        screen.until(lambda text: "STEP" not in text)
        screen.press("/", "z", "z", "Enter")
        screen.shows("No name here contains 'zz'")
        screen.press("i")
        screen.shows("complete stacks")
        screen.press("?")
        screen.shows("Follow the hot path")
        screen.press("q", "q")
        screen.shows("status 0")


def lane(screen):
    return re.search(r"^>thread 0 (.*)", screen, re.M)[1]


def test_the_timeline_shows_phases_and_zooms_pans_and_deepens():
    # Left-over system time may go to a call of up to 0.25 s before, so `second` outlasts that.
    profile("-t", program("phases.c"), "first:1.2", "sleep:0.9", "second:1.2")
    with Screen("tview") as screen:
        screen.press("4")
        whole = screen.shows("[4 timeline]", "not running", "share of the time")
        # The first cells may show the program starting.
        assert re.fullmatch(r"[^F]{0,3}F+\.+S+", lane(whole).upper().strip("."))
        assert re.search(r"F +\S+% first", whole) and re.search(r"S +\S+% second", whole)
        screen.press("G")
        screen.shows("> second")
        screen.press("+", "+", "+", "+")
        screen.until(lambda text: "F" not in lane(text).upper() and "first" not in text)
        screen.press(*["<"] * 80)
        screen.until(lambda text: "> first" in text and "second" not in text)
        screen.press("[")
        screen.until(lambda text: "> main" in text and "M" in lane(text).upper())
        screen.press("]", "]")
        screen.shows("> spin (inlined)")
        screen.press("[", "*")
        screen.until(lambda text: lane(text) == lane(whole))
        screen.press("Escape")
        screen.until(lambda text: "second" not in text)


def test_threads_that_do_not_fit_are_merged():
    profile("-t", program("phases.c"), *["thread:0.01"] * 30, "c11:0.01")
    with Screen("tview", size=(100, 24)) as screen:
        screen.press("4")
        text = screen.shows("[4 timeline]", "share of the time", "+ - zoom")
        rows = re.findall(r"^.thread \d+ *\+(.*)", text, re.M)
        assert f" threads in {len(rows)} rows" in text and all("S" in row.upper() for row in rows)
        screen.press("z", "z")
        screen.shows("8 of 3")


def test_no_trace_no_source_and_a_second_database(split):
    profile(program("phases.c", "-g0"), "first:0.05")
    with Screen("tview", "database", split[0]) as screen:
        screen.after("", "B-A", "new")
        screen.press("D")
        screen.shows("compile it with -g")
        screen.press("4")
        screen.shows("no trace", "-t")
        screen.press("D")
        screen.shows("heavy", "light")


def test_ascii_monochrome_and_an_unknown_terminal(split):
    with Screen("env", "LC_ALL=C", "NO_COLOR=1", "TERM=unheard-of", "tview", split[0]) as screen:
        text = screen.shows("- heavy", "q quit")
        assert text.isascii() and "split.c" in cursor_row(text)
        assert not re.search(r"\x1b\[[\d;]*\b[34][0-8]\b", screen.text("-e"))


def test_without_a_terminal_it_prints_the_report(split):
    assert run("tview", split[0]).stdout == run("db", "report", "top-down", split[0]).stdout
    assert "db build" in run("tview", status=1).stderr
    os.mkdir("folder")
    Path("folder/file").touch()
    assert "neither a database" in run("tview", "folder", status=1).stderr


def test_the_man_page_has_the_current_keys_options_and_panes():
    page, usage = (ROOT / "man/tview.1").read_text(), run("tview", "--help").stdout
    assert run("tview", "--keys-as-roff").stdout in page
    panes = re.split(r",\s+|\s+or\s+", re.search(r"where to start: (.*?)\n +--", usage, re.S)[1])
    options = page.partition(".SH OPTIONS")[2].partition(".SH KEYS")[0].replace("\\-", "-").split()
    assert len(panes) == 18 and {*panes, *re.findall(r"--[a-z-]+", usage)} <= set(options)
    assert all(run("tview", f"--pane={pane}", "--version") for pane in panes)
    assert max(map(len, usage.splitlines())) < 80


def test_a_key_has_one_meaning_in_a_pane():
    groups = [" ".join(re.findall(r'^\.B "\\&(.*)"$', group, re.M)).split()
              for group in run("tview", "--keys-as-roff").stdout.split(".SS ")[1:]]
    everywhere, prompts = sum(groups[:3], []), groups.pop()
    for keys in [prompts, *(everywhere + group for group in groups[3:])]:
        assert len(keys) == len(set(keys)) > 10
