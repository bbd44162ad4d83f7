"""A database from someone else cannot send escape sequences, run a command or write a file."""

import os
import re
import shutil
import unicodedata
from pathlib import Path

import pytest

from forger import forge
from harness import ROOT, run
from screen import Screen, Terminal, errors

SHELL = "$(>owned)`>owned`'\";>owned;%n%s"
# What XML can hold: C1's CSI and OSC, a line break, DEL, and what reorders text.
IN_XML = "\x9b6z\x9d0;t\x9c\n\r\t\x7f\u202e\u2066\u200f\u061c" + SHELL
# These set the clipboard and the title, ask for a reply, shift the character set, or are no UTF-8.
HOSTILE = b"\x1b]52;c;QQ==\a\x1b]0;t\a\x1bP$q\x1b\\\x1b[6z\x0e\x9b6z\xc0\x9b" + IN_XML.encode()
OF_CURSES = re.compile(rb"\x1b(\[[\d;?]*[A-DGHJ-MPSTX@bdhlmrt]|\([B0]|[=>M78])|[\r\n\b]")
PAGES = {"0": 1, "1": 1, "2": 1, "3": 1, "4": 3, "5": 4, "6": 1, "7": 1, "8": 1, "9": 24, "M": 4,
         "O": 4, "A": 5, "Y": 3, "I": 3, "X": 3, "E": 3, "!": 1}
CANCEL = "\x07"


def expect_text(sent):
    """All but what curses itself uses to draw is UTF-8, without controls."""
    text = OF_CURSES.sub(b"", sent).decode()
    assert not [c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")], text
    assert "^[" not in text  # which is how curses would show an escape that reached it
    return text


def is_reached(sent):
    return re.search(r"\\x(1b|9b)", expect_text(sent))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*")
            if path.is_file() and path.parts[0] not in ("cache", "errors", "edited")}


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """All that could be written lies here. The editor notes its arguments and its file."""
    for name in ("HOME", "TMPDIR", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, os.getcwd())
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("EDITOR", "sh editor")
    Path("editor").write_text('{ printf "%s\\n" "$@"; cat "$2"; } >>edited\n')


def hostile(keeps_labels=True, string=lambda text: text + HOSTILE):
    """Makes `database` of a run of every collector."""
    shutil.copytree(ROOT / "tests/formats/1/database", "database")
    forge("database",
          lambda text, is_label: text if is_label and keeps_labels else string(text),
          lambda name, text: text if name == "unit" and keeps_labels else text + IN_XML,
          lambda text: text.replace(b"\n", HOSTILE.replace(b"\n", b"") + b"\n"))


def leave(terminal, before):
    terminal.answer(CANCEL + "1")
    os.write(terminal.ours, b"q")
    assert terminal.viewer.wait(30) == 0 and errors() == "" and files() == before


def test_every_pane_page_menu_and_prompt():
    hostile()
    before = files()
    with Terminal("tview", size=(400, 40), pane=None) as terminal:
        assert is_reached(terminal.answer(marker=b"quit"))
        terminal.answer("1")
        for key, count in PAGES.items():
            pages = [is_reached(terminal.answer(f"{key}\x0c")) for _ in range(count)]
            assert any(pages) or key == "!", key
            for keys in ("x", "xv", "v"):
                expect_text(terminal.answer(keys))
        for keys in ("1i", "im", "C", "Cs", "f", "\rL", "LP", CANCEL + "=", CANCEL + "a", "aVx",
                     "xVBp", "Ix", "x9x"):
            assert is_reached(terminal.answer(keys + "\x0c")), keys
        leave(terminal, before)


@pytest.mark.parametrize("locale, others", [("C", []), ("C.UTF-8", ["database"])])
def test_tables_of_any_name_and_a_comparison(locale, others, monkeypatch):
    monkeypatch.setenv("LC_ALL", locale)
    hostile(keeps_labels=False)
    before = files()
    assert is_reached(run("tview", "database", *others).stdout.encode())
    with Terminal("tview", "database", *others, size=(400, 40)) as terminal:
        sent = terminal.answer(marker=b"quit")
        for key in "xxmCC2357D9999xxs" + "".join(PAGES):
            sent += terminal.answer(key)
        assert is_reached(sent) and (others or sent.isascii())
        leave(terminal, before)


def test_a_message_after_the_screen_is_given_back():
    hostile()
    name = os.fsdecode(HOSTILE)
    with Terminal("tview", Path("database").rename(name)) as terminal:
        terminal.answer(marker=b"quit")
        with Path(name, "columns.bin").open("r+b") as columns:
            columns.write(b"\0" * os.path.getsize(columns.name))
        os.write(terminal.ours, b"4M9")
        assert terminal.viewer.wait(30) == 1
    assert "damaged" in errors() and is_reached(Path("errors").read_bytes())


@pytest.mark.parametrize("name, given", [
    (b"+!>owned", "./+!>owned"), (b"-c>owned", "./-c>owned"), (SHELL.encode(), f"./{SHELL}"),
    (b"\x1b]0;t\a.c", "/_x1b_0_t_x07.c"), (b"gone/../../.exrc", "/_exrc"), (b"gone/..", "/_.")])
def test_what_the_editor_gets(solver, name, given):
    if b"/" not in name:
        Path(os.fsdecode(name)).write_text("here\n")
    forge("database", lambda text, _: name if text == bytes(solver) else text,
          source=lambda text: text + b"\t" + HOSTILE)
    before = files()
    with Terminal("tview") as terminal:
        expect_text(terminal.answer(marker=b"quit"))
        os.write(terminal.ours, b"e")
        expect_text(terminal.answer("?", b"Expand the row") + terminal.answer("q"))
        leave(terminal, before)
    line, path, text = Path("edited").read_text().split("\n", 2)
    assert line == "+12" and not list(Path("cache").rglob("tview-*"))
    if given.startswith("./"):
        assert (path, text) == (given, "here\n")
    else:
        assert re.fullmatch(re.escape(os.getcwd()) + r"/cache/[\w/-]+" + re.escape(given), path)
        assert text.startswith(solver.read_text() + "\t\\x1b]52")
        expect_text(text.replace("\t", "").encode())


def test_saved_settings_stay_text_and_are_read_again(solver):
    forge("database", lambda text, _: text + HOSTILE if text == b"force" else text,
          lambda name, text: text + IN_XML if name == "name" else text)
    with Screen("tview") as screen:
        screen.shows("q quit")
        screen.after("f Enter = x=$1 Enter C j Space q W", "filter self:force", "are kept")
    assert is_reached(Path("config/tview/settings").read_bytes())
    with Screen("tview") as screen:
        screen.after("", "filter self:force", "30.0 s 75.0% 30 16> ~ loop at solver.c:3",
                     "q quit", without=["no match", "force from"])
        screen.after("C", "[x] CPUTIME", "[ ] CPUTIME")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_command_that_is_shown_can_be_pasted(locale, monkeypatch):
    """The terminal shows these letters wider than they are; U+0378 is not assigned."""
    name = "".join("é\u0378" * count + "$(>owned)'\\" for count in range(1, 9))
    Path("stacks").write_text(f"main;{name} 5\n")
    with Screen("env", f"LC_ALL={locale}", "tview", "stacks", size=(80, 50)) as screen:
        screen.shows("q quit")
        text = screen.after("7 w Enter", "Wrote butterfly.txt", "stacks\n")
    monkeypatch.setenv("LC_ALL", locale)
    command = re.search(r"^db report.*stacks$", text, re.M | re.S)[0]
    assert run("bash", "-c", command).stdout == Path("butterfly.txt").read_text()
    assert not Path("owned").exists()
