"""Installation, help and man pages."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, need, run

COMMANDS = ["measure", "struct", "db", "tview"]
DB_COMMANDS = ["build", "info", "report", "diff", "export", "check"]


def installed_name(command):
    return re.search(rf"^name_{command} = (.*)", (BUILD.parent / "Makefile").read_text(), re.M)[1]


def make(*words, **options):
    return run("make", "-s", "-C", BUILD.parent, *words, env={"MAKEFLAGS": ""}, **options)


def rendered(page):
    return re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=999", page).stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_wrong_usage(command):
    name = installed_name(command)
    assert run(command, "--help").stdout.startswith(f"Usage: {name}")
    assert re.fullmatch(rf"{name} \(tview\) [\d.]+\n", run(command, "--version").stdout)
    assert "--no-such-option" in run(command, "--no-such-option", status=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_is_valid_and_names_every_option(command):
    need("mandoc")
    page = ROOT / "man" / f"{command}.1"
    run("mandoc", "-Tlint", page)
    text = rendered(page)
    parts = [[]] + [[part] for part in DB_COMMANDS if command == "db"]
    for part in parts:
        for option in re.findall(r"--[a-z-]+", run(command, *part, "--help").stdout):
            assert option in text


@pytest.mark.parametrize("command", COMMANDS)
def test_a_man_page_follows_the_installed_names(command):
    need("mandoc")
    page = ROOT / "man" / f"{command}.1"
    pairs = " ".join(f"{name} my-{name}" for name in COMMANDS)
    Path("page.1").write_text(
        run("awk", "-v", f"pairs={pairs}", "-f", ROOT / "make/rename.awk", page).stdout)
    run("mandoc", "-Tlint", "page.1")
    text = rendered("page.1")
    assert text.startswith(f"MY-{command.upper()}(1)")
    assert re.search(rf"NAME\n +my-{command} - .*\s+SYNOPSIS\n +my-{command} ", text)
    stale = rf"(?<![\w./-])(({'|'.join(COMMANDS)})(\(1\)| -| \./)|db ({'|'.join(DB_COMMANDS)}))"
    assert not re.search(stale, text)
    assert not re.search(r"/my-|my-\w+/|my-my-", text)
    assert re.sub("(?i)my-", "", text).split() == rendered(page).split()


def test_an_installation_works_after_it_was_moved_and_uninstalls():
    need("pkg-config")
    stage = Path.cwd() / "a user's \"stage\", été"
    make("install", f"DESTDIR={stage}", umask=0o077)
    installed = list(stage.rglob("*"))
    assert all(path.stat().st_mode & 0o004 for path in installed)
    pages = [path for path in installed if path.suffix == ".md"]
    assert len(pages) > len(list(ROOT.glob("docs/*.md")))
    for page in pages:
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / link).exists(), (page, link)
    shutil.copytree(stage, "it's moved, é")
    make("uninstall", f"DESTDIR={stage}")
    assert not [path for path in stage.rglob("*") if path.is_file() or "tview" in path.name]
    run(ROOT / "scripts/installcheck", "it's moved, é", env={"PATH": os.defpath})


def test_a_layout_that_was_not_built_is_refused():
    result = make("install", f"DESTDIR={os.getcwd()}/stage", "libdir=/else/where", status=2)
    assert "Give them to configure" in result.stderr and not os.listdir()


def test_the_tarball_builds_the_same_tarball():
    if not (ROOT / "MANIFEST").exists():
        need("git")
        if not (ROOT / ".git").exists():
            pytest.skip("this source is neither a clone nor a release")
    run(ROOT / "scripts/dist", "tview-9.tar.gz", umask=0o077)
    with tarfile.open("tview-9.tar.gz") as tarball:
        members = {member.name: member for member in tarball}
    assert {(m.uid, m.uname, m.mode) for m in members.values()} == {(0, "", 0o644), (0, "", 0o755)}
    assert members["tview-9/configure"].mode == 0o755 and "tview-9/Makefile" not in members
    run("tar", "-xf", "tview-9.tar.gz")
    Path("tview-9/common/stray.c").touch()
    os.mkdir("again")
    run("tview-9/scripts/dist", "again/tview-9.tar.gz", env={"TZ": "EST5", "LC_ALL": "C"})
    run("cmp", "tview-9.tar.gz", "again/tview-9.tar.gz")


@pytest.mark.parametrize("source, option, cause", [
    ("the source", "--prefix=/opt", "cannot work with the path"),
    ("source", "--prefix=/opt/#1", "number sign"),
])
def test_configure_refuses_paths_that_make_would_misread(source, option, cause):
    os.symlink(ROOT, source)
    assert cause in run(f"./{source}/configure", "--quiet", option, status=1).stderr
