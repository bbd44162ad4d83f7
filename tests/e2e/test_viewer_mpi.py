"""The MPI pane, and MPI calls in the timeline, show what programs are known to have done."""

import re

import pytest

from harness import info, marked_line, run
from mpi_jobs import measure_job, mpi_program
from screen import Screen, mouse


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    pretend = mpi_program("pretend.c", "mpich", "-shared", "-fPIC", "-g0")
    measure_job("mpich", 4, "mpip", mpi_program("wide.c", "mpich", pretend), cwd=folder)
    return folder / "database"


def test_the_map_zooms_from_thousands_of_ranks_to_the_sites_of_one_pair(wide, size):
    line = marked_line("mpi/wide.c", "more")
    assert info(wide)["notes"] == ["only 4 of the job's 4096 ranks are in this data"]
    with Screen("tview", wide, size=size) as screen:
        screen.after("M", "[sites]", "MPI_Send wide.c ~ 16384", "time in 4 of 4 ranks")
        screen.after("M", "[ranks]", "3000 ~ 4097")
        text = screen.after("M", "[pairs]", "a cell is")
        side = int(re.search(r"a cell is (\d+) x", text)[1])
        first = 3000 // side * side
        screen.shows(f"{first}-{first + side - 1} to 0-{side - 1}: {side + 1} messages, "
                     f"{5000000 + side * (side + 1) // 2:,} bytes")
        screen.after("Enter Enter Enter Enter", "3000 to 77: 2 messages, 5,000,078 bytes")
        screen.after("l", "3000 to 78: 1 message, 79 bytes")
        screen.after("j", "3001 to 78: 0 messages")
        screen.after("/ 1000:4095 Enter", "1000 to 4095: 1 message, 4,096 bytes")
        screen.after("H Enter", "from 3000 to 77", f"wide.c {line} send 1 5.00M")
        screen.after("Escape", "3000 to 77: 2 messages")
        screen.after("* b", "messages up to", "a cell is")
        screen.after("c", f"from {first}-{first + side - 1} to 0-{side - 1}", f"send {side} ")
        screen.after("Enter", "[1 top-down]", "> MPI_Send from wide.c", "the call", "MPI_Send(NULL")


def test_a_click_picks_a_cell_and_a_rank_leads_to_its_sites(wide):
    with Screen("env", "TERM=xterm", "tview", wide) as screen:
        screen.after("M M M", "a cell is 256 x 256")
        x, y = screen.place("768 ░")
        screen.after(mouse((x + 4 + 4 * 2, y)),
                     f"768-1023 to 512-767: 256 messages, {sum(range(513, 769)):,} bytes")
        screen.after("M", "[waits]", "-e mpit")
        screen.after("M M j Enter", "[sites]", "MPI_Send wide.c ~ 4096", without=["16384"])


def test_a_wait_leads_to_the_late_rank_and_a_call_to_its_partner(size):
    measure_job("openmpi", 3, "mpit", mpi_program("waits.c", "openmpi"))
    with Screen("tview", "database", size=size) as screen:
        screen.after("M M M M", "[waits]", "late receiver MPI_Ssend")
        screen.after("/ late.receiver Enter", "Rank 2 waited ~ in MPI_Ssend", "for rank 1",
                     "before_receive")
        screen.after("Enter", "[4 timeline]", ">rank 1", "> before_receive", "no MPI call here")
        screen.after("c", ">rank 1", "MPI_Recv at waits.c", "receive 1.05M from 2")
        screen.after("p", ">rank 2", "MPI_Ssend at waits.c", "late receiver: ~ for rank 1")
        screen.after("x", "call MPI_Ssend", "waited late receiver", "messages send 1.05M to 1")
        screen.after("Escape", "stack at")
        screen.after("p", ">rank 1", "MPI_Recv at waits.c")


def test_a_run_without_mpi_has_no_such_tab(solver):
    with Screen("tview", "database", size=(200, 50)) as screen:
        screen.after("", "9 tables", without=["M MPI"])
        screen.after("M", "[M MPI]", "-e mpip")
        screen.after("4 c", "no single MPI calls")
    assert "-e mpip" in run("db", "report", "mpi-pairs", status=1).stderr
