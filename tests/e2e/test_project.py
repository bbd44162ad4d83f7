"""Installation, help and man pages."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, need, program, run

COMMANDS = ["measure", "struct", "db", "tview"]
DB_COMMANDS = ["build", "info", "report", "diff", "export", "check"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_wrong_usage(command):
    assert run(command, "--help").stdout.startswith(f"Usage: {command}")
    assert re.fullmatch(rf"{command} \(tview\) [\d.]+\n", run(command, "--version").stdout)
    assert "--no-such-option" in run(command, "--no-such-option", status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_is_valid_and_names_every_option(command):
    need("mandoc")
    page = ROOT / "man" / f"{command}.1"
    run("mandoc", "-Tlint", page)
    text = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=999", page).stdout)
    parts = [[]] + [[part] for part in DB_COMMANDS if command == "db"]
    for part in parts:
        for option in re.findall(r"--[a-z-]+", run(command, *part, "--help").stdout):
            assert option in text


def test_an_installation_works_after_it_was_moved_and_uninstalls():
    make = ["make", "-C", BUILD.parent, f"DESTDIR={os.getcwd()}/stage", "prefix=/opt/tview"]
    run(*make, "install", env={"MAKEFLAGS": ""})
    shutil.copytree("stage/opt/tview", "moved")
    run(*make, "uninstall", env={"MAKEFLAGS": ""})
    assert not [path for path in Path("stage").rglob("*") if path.is_file()]
    assert len(list(Path("moved/share/man/man1").iterdir())) == len(COMMANDS)
    run("moved/bin/measure", program("phases.c"), "first:0.05")
    run("moved/bin/struct", program("phases.c"))
    run("moved/bin/db", "build")
    assert "first" in run("moved/bin/tview").stdout
