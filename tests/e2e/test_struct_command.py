"""The struct command: its outputs, its cache, bad input, and the files it must not lose."""

import os
import random
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import program, rows, run
from struct_helpers import LIBRARY, build_id, system_library

NAMES = "struct_names.c"


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Path(shutil.copy(program(NAMES), "app"))


def id_in(path):
    return ElementTree.parse(path).getroot().get("id")


def cached():
    return list(Path("cache").rglob("*.struct"))


def test_writes_a_structure_file_and_says_what_is_next(app):
    result = run("struct", app.resolve())
    assert result.stdout == ""
    assert "2 loops" in result.stderr and "-> app.struct" in result.stderr
    assert "db build" in result.stderr and "with -g" not in result.stderr
    assert id_in("app.struct") == build_id(app)
    assert run("struct", "-o", "-", app).stdout == Path("app.struct").read_text()


def test_hints_at_missing_debug_information():
    assert "compile with -g" in run("struct", program(NAMES, "-g0")).stderr


def test_listings_go_to_stdout(app):
    table = run("struct", "--format", "csv", app, app).stdout
    assert table.startswith("depth,kind,name,file,line,") and table.count("depth,") == 1
    text = run("struct", "--format", "text", app).stdout
    assert "\n  cloned  /" in text and "\n    loop at struct_names.c:17 (scalar)\n" in text
    assert not list(Path().glob("*.struct"))


def test_names_and_paths_stay_text(app):
    odd = os.fsdecode(b"@a<&\"'\x1b[2J\n\xff,")
    run("objcopy", "-g", "--redefine-sym", f"first_local={odd}", app, odd)
    name = "@a<&\"'\\x1b[2J\\x0a\\xff,"
    root = ElementTree.fromstring(run("struct", "-o-", odd).stdout)
    assert name in [function.get("name") for function in root.iter("function")]
    assert "'" + name in [r["name"] for r in rows(run("struct", "--format=csv", odd).stdout)]
    root = ElementTree.fromstring(run("struct", "-o-", app).stdout)
    paths = [file.get("path") for file in root.iter("file")]
    assert [path for path in paths if path.endswith('/=odd <&"\\x09\\x1b[31m\\xff,.c')]
    result = run("struct", "--format=text", app, odd)
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()


def test_threads_give_identical_output():
    libc = system_library("libc.so.6")
    one, many = (run("struct", "--no-cache", "-o-", jobs, libc).stdout for jobs in ("-j1", "-j5"))
    assert len(one) > 100_000
    assert one.splitlines() == many.splitlines()


def test_cache(app):
    fresh = run("struct", "--no-cache", "-o-", app)
    assert not cached()
    assert "cached" not in run("struct", "-o-", app).stderr
    again = run("struct", "-o-", app)
    assert "(cached)" in again.stderr and again.stdout == fresh.stdout
    assert "cached" not in run("struct", "--no-cache", "-o-", app).stderr
    (entry,) = cached()
    entry.write_bytes(entry.read_bytes()[:-20])
    assert run("struct", "-o-", app).stdout == fresh.stdout


def test_cache_follows_the_debug_information(app):
    def has_lines():
        return "struct_names.c" in run("struct", "-o-", app).stdout

    run("objcopy", "--only-keep-debug", app, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", app)
    Path("app.debug").rename("away")
    assert not has_lines()
    Path("away").rename("app.debug")
    assert has_lines()
    Path("app.debug").unlink()
    assert not has_lines()
    shutil.copy(program(NAMES), app)
    assert has_lines()


def test_cache_forgets_what_is_unused(app):
    run("struct", app)
    (old,) = cached()
    os.utime(old, (0, 0))
    run("struct", program(NAMES, "-g0"))
    assert len(cached()) == 1 and not old.exists()


def test_works_without_a_cache(app):
    run("struct", app, env={"XDG_CACHE_HOME": str(app.resolve())})


def test_bad_input(app):
    Path("script").write_text("#!/bin/sh\n")
    Path("notes").write_text("notes\n")
    Path("empty").touch()
    Path("folder").mkdir()
    os.mkfifo("pipe")
    Path("half").write_bytes(app.read_bytes()[:5000])
    Path("stump").write_bytes(app.read_bytes()[:20])
    shutil.copy(program(NAMES, "-c"), "object")
    run("objcopy", "--only-keep-debug", app, "debug")
    causes = {
        "missing": "No such file",
        "script": "is a script",
        "notes": "not an ELF",
        "empty": "is empty",
        "folder": "is a folder",
        "pipe": "not a regular file",
        "half": "truncated",
        "stump": "truncated",
        "object": "object file",
        "debug": "no code",
    }
    for name, cause in causes.items():
        result = run("struct", name, status=1)
        problem, advice = result.stderr.splitlines()
        assert problem.startswith(f"struct: {name}: ") and cause in problem and advice.strip()
    assert not list(Path().glob("*.struct*"))
    run("struct", "missing", app, status=1)
    assert Path("app.struct").exists()


def test_damaged_binaries_end_in_a_result_or_an_error():
    original = program("struct_nests.cpp", *LIBRARY, "-O2", compiler="g++").read_bytes()
    chance = random.Random(2)
    for number in range(60):
        image = bytearray(original)
        for _ in range(40):
            image[chance.randrange(len(image))] = chance.randrange(256)
        Path(f"lib{number}").write_bytes(image)
    # libdwarf does not free everything on its own error paths.
    result = run("struct", "--no-cache", *Path().glob("lib*"), status=None,
                 env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.returncode in (0, 1)
    assert len(list(Path().glob("*.struct"))) > 40


@pytest.mark.parametrize(
    "words",
    [(), ("-j0", "a"), ("--format=pdf", "a"), ("--what", "a"), ("a", "-o"), ("-ox", "a", "b")],
)
def test_wrong_usage(words):
    assert "--help" in run("struct", *words, status=2).stderr


def test_help_and_version():
    assert "--no-cache" in run("struct", "--help").stdout
    assert run("struct", "--version").stdout.startswith("struct (tview) ")


@pytest.mark.parametrize(
    "contents, cause",
    [("my notes", "left alone"), ('<structure version="7" id="ab"/>', "version 7")],
)
def test_other_files_are_never_replaced(app, contents, cause):
    Path("app.struct").write_text(contents)
    assert cause in run("struct", app, status=1).stderr
    assert Path("app.struct").read_text() == contents


@pytest.mark.parametrize("form", ["xml", "text", "csv"])
def test_output_option_replaces_only_its_own_kind(app, form):
    before = app.read_bytes()
    run("struct", "--format", form, "-o", app, app, status=1)
    assert app.read_bytes() == before
    for target in ("out", "out", os.devnull):
        run("struct", "--format", form, "-o", target, app)
    assert Path("out").read_text() == run("struct", "--format", form, "-o-", app).stdout
    assert "-o FILE" in run("struct", "--format", form, "-o", "no/folder", app, status=1).stderr


@pytest.mark.parametrize("options", [(), ("-o", "app.struct")])
def test_a_rebuilt_program_keeps_the_earlier_structure(app, options):
    run("struct", *options, app)
    before, aside = Path("app.struct").read_text(), Path(f"app-{build_id(app)[:12]}.struct")
    shutil.copy(program(NAMES, "-O0"), app)
    message = run("struct", *options, app).stderr
    assert "earlier build" in message and f"kept as {aside}" in message
    assert id_in("app.struct") == build_id(app) and aside.read_text() == before
    run("struct", *options, app)
    assert len(list(Path().glob("*.struct"))) == 2


def test_setting_a_structure_aside_loses_nothing_either(app):
    run("struct", app)
    before, aside = Path("app.struct").read_text(), Path(f"app-{build_id(app)[:12]}.struct")
    run("strip", app, "-o", "stripped")
    shutil.copy(program(NAMES, "-O0"), app)
    aside.write_text("my notes")
    assert "left alone" in run("struct", app, status=1).stderr
    assert (aside.read_text(), Path("app.struct").read_text()) == ("my notes", before)
    aside.unlink()
    for build in (program(NAMES, "-O0"), "stripped", program(NAMES, "-O0")):
        shutil.copy(build, app)
        run("struct", app)
        assert aside.read_text() == before


def test_programs_of_one_name_keep_a_file_each():
    binaries = (program(NAMES), program(NAMES, "-O0"))
    for _ in range(2):
        assert "was kept" in run("struct", *binaries).stderr
        assert sorted(map(id_in, Path().glob("*.struct"))) == sorted(map(build_id, binaries))


def test_stripping_does_not_lose_the_lines(app):
    run("struct", app)
    before = Path("app.struct").read_text()
    run("strip", app)
    assert "was kept" in run("struct", app).stderr
    assert Path("app.struct").read_text() == before
