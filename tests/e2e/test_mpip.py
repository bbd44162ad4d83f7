"""What mpiP's users rely on: its report, its flags, MPI_Pcontrol, and preloading."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from harness import BUILD, marked_line, report, run
from mpi_jobs import (both_libraries, by_function, launch, measure_job, mpi_program, reported_pairs,
                      true_pairs)

PRELOAD = f"LD_PRELOAD={BUILD / 'lib/tview/libtview-mpi.so'}"
VERBOSE = {
    "MPI Time (seconds)": "Task AppTime MPITime MPI%",
    "Callsites: 3": "ID Lev File/Address Line Parent_Funct MPI_Call",
    "Aggregate Time (top twenty, descending, milliseconds)": "Call Site Time App% MPI% Count COV",
    "Aggregate Sent Message Size (top twenty, descending, bytes)":
        "Call Site Count Total Avrg Sent%",
    "Callsite Time statistics (all, milliseconds): 6":
        "Name Site Rank Count Max Mean Min App% MPI%",
    "Callsite Message Sent statistics (all, sent bytes)": "Name Site Rank Count Max Mean Min Sum",
    "End of Report": "",
}


def sections(text):
    """The words of each line of each section, the column titles first."""
    parts = re.split(r"^-{75}\n@--- (.*?) -*\n-{75}\n", text, flags=re.M)
    return {title: [line.split() for line in body.splitlines() if line] or [[]]
            for title, body in zip(parts[1::2], parts[2::2])}


def printed(flags=None):
    return sections(run("db", "report", "mpip", env={"MPIP": flags} if flags else {}).stdout)


def section(found, start):
    (lines,) = [lines for title, lines in found.items() if title.startswith(start)]
    return lines[1:]


def sends(found):
    """The count and the bytes of lives.c's sends."""
    (row,) = section(found, "Aggregate Sent")
    return int(row[2]), float(row[3])


def lives(*arguments, event="mpip", **options):
    return measure_job("mpich", 2, event, mpi_program("lives.c", "mpich"), *arguments, **options)


def test_the_report_has_mpips_sections_and_our_numbers():
    lives()
    found = printed()
    assert {title: " ".join(lines[0]) for title, lines in found.items()} == VERBOSE
    assert section(found, "Callsites")[1] == [
        "2", "0", "lives.c", str(marked_line("mpi/lives.c", "send")), "exchange", "Isend"]
    assert section(found, "Callsite Message") == [
        ["Isend", "2", rank, count, "100", "100", "100", size]
        for rank, count, size in (("0", "11", "1100"), ("1", "11", "1100"), ("*", "22", "2200"))]
    for words, row in zip(section(found, "MPI Time"), report("mpi-ranks")):
        assert [float(word) for word in words[:3]] == pytest.approx(
            [float(row[name]) for name in ("rank", "app_s", "mpi_s")], rel=0.006)
    times = [float(row["time_s"]) for row in report("mpi-site-ranks") if row["call"] == "MPI_Isend"]
    (isend,) = [words for words in section(found, "Aggregate Time") if words[0] == "Isend"]
    assert float(isend[2]) == pytest.approx(1000 * sum(times), rel=0.006)
    assert float(isend[6]) == pytest.approx(2**0.5 * abs(times[0] - times[1]) / sum(times),
                                            abs=0.006)


def test_flags_choose_and_shape_the_sections():
    lives()
    assert "Task Time Statistics (seconds)" in printed("-c")
    assert "MPI Time (seconds)" not in printed("-c")
    assert {"Task Time Statistics (seconds)", "MPI Time (seconds)"} <= set(printed("-v"))
    assert not [title for title in printed("-d") if title.startswith("Callsite ")]
    assert section(printed("-n"), "Callsites")[0][2].endswith("/tests/programs/mpi/lives.c")
    assert section(printed("-e"), "Aggregate Sent")[0][3] == "2200.000"
    assert [words[4] for words in section(printed("-k 2"), "Callsites")] == ["exchange", "main"] * 6
    assert {words[2] for words in section(printed("-t 100"), "Callsite Time")} == {"*"}
    assert section(printed("-p,-y"), "Aggregate Point") == [
        ["Isend", "100", "0", "-", "7", "64", "-", "127"]]
    assert "'-j'" in run("db", "report", "mpip", env={"MPIP": "-j"}, status=1).stderr


def test_the_concise_report_has_mpips_titles_and_order():
    measure_job("mpich", 4, "mpip", mpi_program("messages.c", "mpich"))
    found = printed("-c -e")
    titles = [title.partition(":")[0] for title in found][-6:-1]
    assert titles == ["Callsites", "Callsite Time statistics (all callsites, milliseconds)",
                      "Callsite Message Sent statistics (all callsites, sent bytes)",
                      "Callsite I/O statistics (all callsites, bytes)",
                      "Callsite RMA Target statistics (all callsites, bytes)"]
    assert [(words[0], float(words[4])) for words in section(found, "Callsite RMA")] == [
        ("Put", 40), ("Get", 28), ("Accumulate", 8), ("Fetch_and_op", 4)]
    for details, largest in (("Time", "Time"), ("Message", "Sent"), ("I/O", "I/O")):
        top = [words[:2] for words in section(found, f"Aggregate {largest}")]
        assert [words[:2] for words in section(found, f"Callsite {details}")][:20] == top


@pytest.mark.parametrize("least, large", [(100, 22), (101, 0)])
def test_m_counts_the_large_messages(least, large):
    lives(env={"MPIP": f"-m {least}"})
    assert (f"\n\nTotal send/collective operation calls >= {least} bytes : {large} of 22 "
            "operations\n---") in run("db", "report", "mpip").stdout
    assert "Total send" not in run("db", "report", "mpip", env={"MPIP": "-e"}).stdout


def test_only_the_table_can_be_sorted():
    lives()
    for option in ("--sort=calls", "--reverse", "--metric=MPI time"):
        assert "does not apply" in run("db", "report", "mpip", option, status=2).stderr
    assert report("mpip", "--reverse") == report("mpi-site-ranks", "--reverse")


def test_q_adds_ranks_and_pairs():
    measure_job("mpich", 4, "mpip", mpi_program("messages.c", "mpich"), env={"MPIP": "-q -m 200"})
    found = printed()
    assert {(int(source), int(to)): (int(count), int(size))
            for source, to, count, size, _ in section(found, "Rank Pairs")} == true_pairs()
    assert [Decimal(words[1]) for words in section(found, "MPI Time per Rank")] == [
        Decimal(row["mpi_s"]) for row in report("mpi-ranks")]
    assert {words[0]: words[-1] for words in section(found, "Aggregate Sent")
            if words[0] in ("Startall", "Bsend")} == {"Startall": "16", "Bsend": "0"}
    assert {words[0]: words[3] for words in section(found, "Aggregate I/O")} == {
        "File_write_at_all": "1.6e+03", "File_read_at": "960"}
    assert {words[0]: words[3] for words in section(found, "Aggregate RMA")} == {
        "Put": "160", "Get": "112", "Accumulate": "32", "Fetch_and_op": "16"}


@pytest.mark.parametrize("event", ["mpip", "mpit"])
def test_pcontrol_stops_the_counts_and_the_time(event):
    lives("pause", event=event)
    assert by_function()["MPI_Isend"] == (32, 3200)
    for row in report("mpi-ranks"):
        spans = report("table", "--table", "mpi-spans", "--rank", row["rank"])
        assert float(row["app_s"]) < float(spans[-1]["end_s"]) - float(spans[0]["begin_s"]) - 0.3


def test_pcontrol_resets_and_o_starts_paused():
    lives("2")
    assert sends(printed()) == (2, 200)
    lives("pause", env={"MPIP": "-o"})
    assert sends(printed()) == (12, 1200)


@pytest.mark.parametrize("level, title", [(3, "MPI Time"), (4, "Task Time Statistics")])
def test_pcontrol_writes_a_report(level, title):
    lives(level)
    (path,) = Path().glob("lives.2.*.1.mpiP")
    assert sends(sections(path.read_text())) == (20, 2000)
    assert section(sections(path.read_text()), title)
    assert sends(printed()) == (22, 2200)


@both_libraries
def test_the_library_alone_leaves_a_report(library):
    launch(library, 4, "env", PRELOAD, "MPIP=-q", mpi_program("messages.c", library))
    (path,) = Path().glob("messages.4.*.1.mpiP")
    run("db", "build")
    assert reported_pairs() == true_pairs()
    found = sections(path.read_text())
    assert found == printed() and "Note" not in path.read_text()
    assert [words[0] for words in section(found, "MPI Time (")] == ["0", "1", "2", "3", "*"]


def test_a_mistake_in_the_flags_does_not_cost_the_report():
    result = launch("mpich", 2, "env", PRELOAD, "MPIP=-j -c", mpi_program("lives.c", "mpich"), 3)
    assert result.stderr.count("'-j' is not understood") == 1
    texts = [path.read_text() for path in Path().glob("*.mpiP")]
    assert sorted(sends(sections(text)) for text in texts) == [(20, 2000), (22, 2200)]
    assert all(re.search(r"MPIP env var *: -j -c\n", text) for text in texts)
    assert "more callers" in run("db", "report", "mpip", "measurements", env={"MPIP": "-k 2"},
                                 status=1).stderr


def test_f_and_z_say_where_the_report_goes():
    binary = mpi_program("lives.c", "mpich")
    launch("mpich", 2, "env", PRELOAD, "MPIP=-z", binary)
    assert not list(Path().glob("**/*.mpiP"))
    Path("out").mkdir()
    launch("mpich", 2, "env", PRELOAD, "MPIP=-f out", binary)
    assert [path.parent.name for path in Path().glob("**/*.mpiP")] == ["out"]


def test_the_library_alone_leaves_other_programs_alone():
    result = run("env", PRELOAD, "sh", "-c", "echo one | cat")
    assert (result.stdout, result.stderr, list(Path().iterdir())) == ("one\n", "", [])
