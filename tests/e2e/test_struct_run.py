"""`struct RUN` makes a run independent of its binaries, and the cache is safe to share."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAMS, info, program, report, run
from struct_helpers import LIBRARY, system_library


def measured():
    """The folder of a run of ./app, which has samples in libc and the vDSO too."""
    shutil.copy(program("odd_frames.c"), "app")
    run("measure", "-q", "./app")
    return sorted(Path("measurements").iterdir())[-1]


def test_a_run_can_be_moved_away_from_its_binaries():
    folder = measured()
    run("db", "build")
    expected = report("top-down")
    result = run("struct", "measurements/")
    assert result.stdout == "" and "needs no binaries" in result.stderr
    assert "next: db build measurements/" in result.stderr
    modules = {row["name"] for row in report("modules") if row["module"]}
    assert {"app", "libc.so.6", "linux-vdso.so.1"} <= modules
    assert modules <= {path.stem for path in folder.glob("*.struct")}
    assert not list(Path().glob("*.struct"))
    os.unlink("app")
    Path("far").mkdir()
    shutil.move(folder, "far/run")
    os.chdir("far")
    run("db", "build", "run")
    assert report("top-down") == expected
    assert not [note for note in info()["notes"] if "by address" in note]
    assert "from run/app.struct" in run("struct", "run").stderr


def test_a_rebuilt_or_deleted_binary_is_reported_and_the_rest_is_done():
    folder = measured()
    shutil.copy(program("odd_frames.c", "-O0"), "app")
    for fate in ("has changed since it was measured", "no longer exists"):
        message = run("struct", folder, status=1).stderr
        assert f"app {fate}" in message and "needs no binaries" not in message
        assert (folder / "libc.so.6.struct").exists() and not (folder / "app.struct").exists()
        run("db", "build")
        own = {row["name"] for row in report("functions") if row["module"] == "app"}
        assert own and all(name.startswith("app+0x") for name in own)
        Path("app").unlink(missing_ok=True)


def test_a_structure_file_made_in_time_joins_the_run():
    folder = measured()
    run("struct", "app")
    os.unlink("app")
    run("struct", "measurements")
    assert (folder / "app.struct").read_text() == Path("app.struct").read_text()


def test_a_run_keeps_the_structure_from_before_stripping_or_an_edit():
    shutil.copy(PROGRAMS / "short_vectors.c", "app.c")
    run("gcc", "-O2", "-g", "app.c", "-o", "app")
    run("measure", "-q", "./app")
    run("struct", "app")
    expected = Path("app.struct").read_text()
    os.utime("app.c", (2**32, 2**32))
    assert "app.c is newer than the binary" in run("struct", "--no-cache", "app").stderr
    run("strip", "app")
    run("struct", "measurements")
    assert [p.read_text() for p in Path().rglob("app.struct")] == [expected] * 2


DO_WHILE = """volatile long v;
int main(void) {
    long i = 0;
    do {
        v += i;
    } while (++i < 100000000);
}
"""


def measured_loop(*flags):
    Path("app.c").write_text(DO_WHILE)
    run("gcc", "-O2", *flags, "app.c", "-o", "app")
    run("measure", "-q", "./app")
    (folder,) = Path("measurements").iterdir()
    return folder


def built_tree():
    run("db", "build")
    return report("top-down")


@pytest.mark.parametrize("flags, lacking", [
    ("-g", "app"), ("-g0", "app"), ("-g", "app.c"), ("-g -gsplit-dwarf", "app.dwo")])
def test_a_poor_structure_file_gives_way_to_the_binary(flags, lacking):
    measured_loop(*flags.split())
    expected = built_tree(), info()["notes"]
    os.rename(lacking, "away")
    if lacking == "app":
        run("strip", "away", "-o", "app")
    run("struct", "--no-cache", "app")
    poor = built_tree(), info()["notes"]
    os.rename("away", lacking)
    assert (built_tree(), info()["notes"]) == expected != poor
    os.unlink("app")
    assert built_tree() == poor[0]


@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_the_best_structure_file_is_used_wherever_it_is(flag):
    folder = measured_loop(flag)
    expected = built_tree()
    run("struct", "-o", folder / "good.struct", "app")
    run("strip", "app")
    run("struct", "app")
    shutil.copy("app.struct", folder / "bad.struct")
    assert built_tree() == expected
    os.unlink("app")
    assert built_tree() == expected
    assert "good.struct" in run("struct", folder).stderr


def test_listings_of_a_run_and_wrong_usage():
    folder = measured()
    text = run("struct", "--format", "text", "measurements").stdout
    assert text.count("Outline of ") >= 3 and "\n  in_vdso  " in text
    assert not list(folder.glob("*.struct"))
    assert "one binary" in run("struct", "-o", "all.struct", "measurements", status=2).stderr
    Path("empty").mkdir()
    assert "empty" in run("struct", "empty", status=1).stderr


def test_concurrent_runs_share_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "shared"))
    library = system_library("libm.so.6")
    expected = run("struct", "--no-cache", "-o-", library).stdout
    processes = [subprocess.Popen(["struct", "-o", f"{n}.struct", library],
                                  stderr=subprocess.DEVNULL) for n in range(6)]
    assert [process.wait(120) for process in processes] == [0] * 6
    assert {Path(f"{n}.struct").read_text() for n in range(6)} == {expected}
    assert len(list((tmp_path / "shared/tview/struct").iterdir())) == 1
    again = run("struct", "-o-", library)
    assert "(cached)" in again.stderr and again.stdout == expected


def test_the_cache_notices_a_source_file_that_has_turned_up():
    shutil.copy(PROGRAMS / "struct_silent.c", "silent.c")
    run("gcc", "-O2", "-g", *LIBRARY, "silent.c", "-o", "library")
    expected = run("struct", "--no-cache", "-o-", "library").stdout
    os.rename("silent.c", "away")
    assert run("struct", "-o-", "library").stdout != expected
    os.rename("away", "silent.c")
    assert run("struct", "-o-", "library").stdout == expected


@pytest.mark.parametrize("rebuilt", [True, False])
def test_the_cache_notices_a_changed_source_file_unless_it_is_newer_than_the_binary(rebuilt):
    def write(text, time):
        Path("app.c").write_text(text)
        os.utime("app.c", (time, time))

    write(DO_WHILE, 1000)
    run("gcc", "-O2", "-g", "app.c", "-o", "app")
    write(DO_WHILE.replace("long i = 0;\n    do {", "long i = 0; do {\n    "), 1000)
    assert '<loop file="1" line="3"' in run("struct", "-o-", "app").stdout
    write(DO_WHILE, 1000 if rebuilt else 2**32)
    result = run("struct", "-o-", "app")
    assert f'<loop file="1" line="{4 if rebuilt else 3}"' in result.stdout
    again = run("struct", "-o-", "app")
    assert "(cached)" in again.stderr and again.stdout == result.stdout
    os.unlink("app.c")
    assert run("struct", "-o-", "app").stdout == result.stdout


def test_a_warning_about_unsampled_code_does_not_make_a_structure_file_poor():
    Path("other.c").write_text("int other(int x) { return x + 1; }")
    measured_loop("-g", "-gsplit-dwarf", "other.c")
    os.unlink("app-other.dwo")
    run("struct", "app")
    os.unlink("app.c")
    assert [row["line"] for row in built_tree() if row["name"].startswith("loop at app")] == ["4"]
