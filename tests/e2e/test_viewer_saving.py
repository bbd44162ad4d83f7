"""What the viewer writes: its settings, and views with the commands that reproduce them."""

import gzip
import re
from pathlib import Path

import pytest

from harness import cost, report, rows, run
from screen import Screen, pattern


def test_settings_are_kept_for_the_next_start(solver):
    kept = ("filter subtree:setup", "twice", "40.0% 32 ~ force")
    with Screen("tview") as screen:
        screen.shows("q quit")
        screen.after("f Tab Tab setup Enter = twice=2*$1 Enter v % C j Space q R 2 Enter W",
                     "70.0% 14 ~ force", "Filters, formulas and layout")
    with Screen("tview") as screen:
        screen.after("", *kept, "q quit", without=["rank 2", "▸ setup", "pull(i)", "16.0 s"])
    with Screen("tview", "--no-settings") as screen:
        screen.after("", "16.0 s 40.0% ~ force", "▸ setup", "pull(i)", without=["twice"])
    functions = report("functions", "--settings", "config/tview/settings")
    assert [cost(functions, name, "twice") for name in ("force", "setup")] == [32, 0]


def test_what_is_given_replaces_what_was_saved(solver):
    Path("kept").write_text("formula Share=1\nremap /old=/saved\n")
    for _ in range(2):
        with Screen("tview", "--settings=kept", "--formula=share=100*$1/@1",
                    "--remap=/old=/typo") as screen:
            screen.shows("q quit")
            screen.press("P", "C-u", "/old/=/new", "Enter")
            screen.after("W", "kept in kept")
        assert Path("kept").read_text().splitlines()[1:] == [
            "formula share=100*${CPUTIME (sec)}/@{CPUTIME (sec)}", "remap /old/=/new"]
    for options in (["--settings=kept", "--formula=share=7"],
                    ["--formula=share=7", "--settings=kept"]):
        result = run("db", "report", "functions", "--format=csv", *options)
        assert cost(rows(result.stdout), "force", "share") == 7 and not result.stderr
    twice = run("db", "report", "functions", "--formula=a=1", "--formula=a=2", status=2)
    assert "already" in twice.stderr


def test_a_comparison_does_not_overwrite_the_formulas(solver):
    Path("kept").write_text("formula twice=2*$1\n")
    with Screen("tview", "--settings=kept", "database", "database") as screen:
        screen.shows("q quit")
        screen.after("W", "That needs a single run")
        screen.after("D W", "kept in kept")
    assert "formula twice=2*${CPUTIME (sec)}\n" in Path("kept").read_text()


@pytest.mark.parametrize("text, cause", [
    (b"".join(b"hide %d\n" % i for i in range(1001)), "line 1001: there are more than 1000"),
    (b"hide " + b"x" * 4097, "line 1: a value has more than 4096 bytes"),
    (b"#\n" * (128 * 1024 + 1), "the settings take more than 256 KiB"),
    (gzip.compress(b" " * 2**24) * 200, "the settings take more than 256 KiB"),
    (b"\nrank 3", "line 2: there is no setting 'rank'; there are filter,"),
    (b"off\tbars", "line 1: bars needs a value")], ids=range(6))
def test_settings_that_are_refused(text, cause, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.cwd()))
    Path("tview").mkdir()
    Path("tview/settings").write_bytes(text)
    Path("stacks").write_text("main 1\n")
    message = run("tview", "stacks", status=1).stderr
    assert f"tview/settings: {cause}" in message and "--no-settings" in message
    assert "main" in run("tview", "--no-settings", "stacks").stdout


def test_odd_paths_for_all_that_it_reads_and_writes():
    folder = Path("a b,c'd\"é行").resolve()
    folder.mkdir()
    source, editor = folder / f"{folder.name}.c", Path("editor")
    source.write_text("int main(void) { for (volatile int i = 0; i < 200000000; i++) {} }\n")
    editor.write_text('printf "%s" "$2" >edited\n')
    run("gcc", "-g", source, "-o", folder / "app")
    run("measure", "-q", folder / "app")
    run("db", "build", "-o", folder / "db")
    moved = folder.rename(folder.with_name(f"-{folder.name}"))
    with Screen("env", "EDITOR=sh editor", f"XDG_CACHE_HOME={moved}", "tview",
                f"--settings={moved}/kept", "--", f"{moved.name}/db", size=(80, 50)) as screen:
        screen.after("", f"{source.name}:1", "int main(void)", "W creates it")
        screen.after("e", "That was a copy")
        assert Path("edited").read_text().startswith(f"{moved}/")
        screen.press("P", "C-u", f"{folder}={moved}", "Enter", "e", "W")
        screen.after("a", "in app", "cmp")
        assert Path("edited").read_text() == str(moved / source.name)
        assert f"remap {folder}={moved}\n" in (moved / "kept").read_text()
        screen.press("w", f"{moved.name}/{folder.name}.csv", "Enter")
        command = re.search(r"^db report.*db'$", screen.shows("Wrote", "db'\n"), re.M | re.S)[0]
    assert run("sh", "-c", command).stdout == (moved / f"{folder.name}.csv").read_text()


VIEWS = [  # the keys that lead on to each, its file, and some of that
    ("/ exch Enter z r B", "zoomed.txt", "exchange ~ copy ~ MPI_Wait"),
    ("Z B p V", "plot.txt", "500 ms"),
    ("V v V", "source.txt", "12.0 s ~ MPI_Wait(request);"),
    ("V 7", "calls.txt", "main ~ exchange ~ MPI_Wait ~ copy"),
    ("8", "flame.json", '"force"'),
    ("4 ] F 2 Enter", "timeline.txt", "force 7.00 s ~ copy 2.00 s"),
    ("6", "balance.txt", "42.9% ~ force"),
    ("9 9", "clusters.txt", "0-1,3"),
    ("9 S", "table.txt", "fft ~ scan"),
    ("3 F F t 4:6 Enter", "flat.txt", "MPI_Wait"),
    ("U 2 R 1-2 Enter f exch* Enter = twice=2*$1 Enter", "callers.csv", "twice (I)"),
]


def test_the_command_that_is_shown_prints_the_file_that_was_written(solver):
    with Screen("tview") as screen:
        screen.shows("q quit")
        for keys, name, content in VIEWS:
            text = screen.after(f"{keys} w {name} Enter", f"Wrote {name}.", "db report",
                                "database\n", "Esc back")
            command = re.search(r"^db report.*database$", text, re.M | re.S)[0]
            written = Path(name).read_text()
            assert run("sh", "-c", command).stdout == written, command
            assert re.search(pattern(content), written, re.S), written
            screen.press("q")
        top = [row for row in rows(written) if row["depth"] == "1"]
        assert [cost(top, name, "twice") for name in ("force", "exchange")] == [20, 0]
        screen.after(f"1 w {name} Enter", "exists; Enter again replaces it")
        assert Path(name).read_text() == written
