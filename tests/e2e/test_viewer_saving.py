"""What the viewer writes: its settings, and views with the commands that reproduce them."""

import re
from pathlib import Path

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
