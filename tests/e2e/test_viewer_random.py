"""Thousands of random keys, clicks and sizes, which above all the sanitizers must survive."""

import os
import random
import re
from pathlib import Path

import pytest

from harness import ROOT, run
from screen import PRESS, RELEASE, WHEEL_DOWN, WHEEL_UP, Terminal, errors, mouse

SIZES = [(1, 1), (2, 3), (9, 5), (31, 13), (80, 2), (5, 40), (80, 24), (120, 14), (200, 50)]
XTERM = {"Up": "\x1bOA", "Down": "\x1bOB", "Right": "\x1bOC", "Left": "\x1bOD", "Home": "\x1bOH",
         "End": "\x1bOF", "PgUp": "\x1b[5~", "PgDn": "\x1b[6~", "Del": "\x1b[3~", "F1": "\x1bOP",
         "Shift-Tab": "\x1b[Z", "Esc": "\x1b", "Tab": "\t", "Enter": "\r", "Space": " ",
         "Backspace": "\x7f"}
CANCEL, NO_KEY = "\x07", "\x18"  # the latter has no meaning, and only keeps others apart
# Chance would hardly ever type an answer that is accepted.
ANSWERS = ["R1-2", "R0", "T1", "t2:6", "t9.1:", "fforce", "f\texch*", "f\t\tmain", "=a=$1/$2",
           "/copy", "/行", "F2", "w", "/1:2"]


def every_key():
    """As often as the table has it. No slash gets into a file's name, so files stay here."""
    names = " ".join(re.findall(r'^\.B "\\&(.*)"$', run("tview", "--keys-as-roff").stdout, re.M))
    keys = [chr(ord(name[5:]) - 64) if name.startswith("Ctrl-") else
            name if len(name) == 1 else XTERM[name] for name in names.split()]
    return [CANCEL + key if key == "/" else key for key in keys if key != "q"]


@pytest.mark.parametrize("seed, inputs, panes", [
    (1, ["database", "given"], ""), (2, ["database", "given"], ""),
    (3, [ROOT / "tests/formats/1/database"], "0444MMMMMOAYIXE")], ids=["1", "2", "collectors"])
def test_random_keys_clicks_and_sizes(solver, seed, inputs, panes):
    generator, keys, unused = random.Random(seed), every_key(), set(every_key())
    assert len(unused) > 80
    sizes = SIZES * (2 if panes else 5)  # the collectors' panes cost more

    def place():
        return generator.randrange(width + 1), generator.randrange(height + 1)

    def event():
        return generator.choices([
            generator.choice(keys), generator.choice("123456789" + panes),
            mouse(place(), PRESS) + NO_KEY + mouse(place(), RELEASE) + NO_KEY,
            mouse(place(), generator.choice([WHEEL_UP, WHEEL_DOWN])),
            f"{CANCEL}{generator.choice(ANSWERS)}\r", CANCEL], [72, 5, 10, 3, 2, 8])[0]

    with Terminal("tview", *inputs) as terminal:
        terminal.answer(marker=b"quit")
        for width, height in generator.sample(sizes, len(sizes)):
            terminal.resize(width, height)
            events = [event() for _ in range(100)]
            unused -= set(events)
            terminal.answer("".join(events) + NO_KEY)
        terminal.resize(80, 24)
        terminal.answer(f"{CANCEL}{CANCEL}12\x0c", b"[2 bottom-up]")
        os.write(terminal.ours, b"q")
        assert terminal.viewer.wait(30) == 0 and errors() == "" and not unused
    assert list(Path().glob("*.txt"))
