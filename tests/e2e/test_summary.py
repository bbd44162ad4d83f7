"""The summary and its findings, on programs with one fault planted and with none; --report."""

import os
import shlex
from pathlib import Path

import pytest
from pytest import approx

from answer_programs import faults, line, ranks
from harness import info, marked_line, mpirun, profile, program, real_database, report, run
from screen import Screen

EVERYTHING = "-e usertime -e mem -e iop -e pthreads -e sysmon".split()


def section(name, *options):
    return [row for row in report("summary", *options) if row["section"] == name]


def shares(name, *options):
    return {row["name"]: float(row["share"]) for row in section(name, *options)}


def finding(name):
    (row, ) = [row for row in section("finding") if row["name"] == name]
    return row


def page(*options):
    lines = run("db", "report", *options, env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    return " ".join(" ".join(lines).split())


def need_two_cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("two threads must run at once")


def profile_ranks(fault, *options):
    need_two_cores()
    run(*mpirun(2), "measure", "-q", *options, ranks(), fault)
    run("db", "build")


@pytest.mark.parametrize("options", [[], EVERYTHING], ids=["samples", "everything"])
def test_a_healthy_program_has_no_finding(options):
    need_two_cores()
    profile(*options, faults(), "none")
    assert section("finding") == [] and "No finding" in page()
    assert shares("time")["computing"] > 0.9 and shares("efficiency")["load balance"] > 0.95
    assert section("loop")[0]["line"] == line("faults.c", "vector")
    assert page("summary") == page() == page("database")


def test_threads_that_follow_one_another_are_one_worker():
    profile(faults(), "waves")
    assert section("finding") == [] and shares("efficiency")["load balance"] > 0.9


def test_uneven_threads():
    profile(faults(), "uneven")
    first = section("finding")[0]
    assert (first["name"], first["title"]) == ("imbalance", "Imbalance of threads in scale")
    assert float(first["value"]) == approx(0.1, rel=0.2) and first["file"].endswith("faults.c")
    assert shares("efficiency")["load balance"] == approx(2 / 3, abs=0.04)


def test_a_serial_section_that_calls_what_the_threads_call():
    profile(faults(), "serial")
    (only, ) = section("finding")
    assert only["title"] == "Serial section in set_up"
    assert float(only["value"]) == approx(0.2, rel=0.15)


@pytest.mark.parametrize("collector", ["walltime", "pthreads"])
def test_a_contended_lock(collector):
    profile("-e", collector, faults(), "lock")
    row = finding("contended lock")
    assert row["line"] == line("faults.c", "lock") and "in update" in row["title"]
    assert ("table_lock" if collector == "pthreads" else "-e pthreads") in page()


@pytest.mark.parametrize("sampler", [[], ["-e", "walltime"]], ids=["alone", "sampled"])
def test_a_contended_critical_section(sampler):
    profile("-e", "omptp", *sampler, program("answers/critical.c", "-fopenmp"))
    (wait, ) = [row for row in report("omp-waits") if row["kind"] == "critical"]
    row = finding("contended lock")
    assert int(wait["waits"]) >= 5 and f"there, {wait['waits']} times" in row["detail"]
    assert float(row["value"]) == approx(float(wait["time_s"]) / 2, rel=0.15)


def test_a_program_without_lines_is_told_so():
    profile(program("answers/faults.c", "-g0", "-D_GNU_SOURCE"), "none")
    assert "compile with -g" in page()
    profile(faults(), "none")
    assert "compile with -g" not in page()


def test_time_in_the_standard_library_leads_to_the_programs_own_line():
    profile(program("answers/library.cpp"))
    search, loop = (marked_line("answers/library.cpp", mark) for mark in ("search", "loop"))
    (row, ) = section("line")
    assert (row["name"], row["title"]) == (f"library.cpp:{search}", "main")
    assert f"library.cpp:{search} in main (with library code)" in page()
    assert f"loop at library.cpp:{loop}" in run("db", "report", "loops").stdout
    profile(faults(), "scalar")
    assert not section("line")


def test_tiny_reads():
    profile(faults(), "tiny")
    assert "-e iop" in page()
    profile("-e", "iop", faults(), "tiny")
    row = finding("tiny requests")
    assert row["line"] == line("faults.c", "read") and "3,000,000 calls" in row["detail"]


def test_openmp_without_samples():
    profile("-e", "omptp", program("omp/regions.c", "-fopenmp"))
    assert finding("imbalance")["line"] == str(marked_line("omp/regions.c", "uneven"))


def test_a_collectors_work_is_not_the_programs():
    profile("-e", "usertime", "-e", "iop", faults(), "tiny")
    (copy, ) = [row for row in report("functions") if row["name"].startswith("copy")]
    assert float(copy["cpu time (E)"]) < 0.4 * float(copy["cpu time (I)"])
    assert "<measuring>" in [row["name"] for row in report("functions")]
    (in_io, ) = [float(row["value"]) for row in section("time") if row["name"] == "I/O"]
    assert float(finding("tiny requests")["value"]) <= in_io


def test_a_loop_that_is_not_vectorised():
    profile(faults(), "scalar")
    assert finding("scalar loop")["line"] == line("faults.c", "scalar")


def test_few_samples_bear_no_finding_and_no_all_clear():
    profile("-e", "usertime@50", faults(), "scalar")
    assert info()["samples"] < 100 and shares("loop") and section("finding") == []
    assert "too few samples to find faults by" in page() and "No finding" not in page()


@pytest.mark.parametrize("samples, names", [(90, []), (110, ["imbalance"])])
def test_the_same_imbalance_needs_enough_samples(samples, names):
    Path("script").write_text("".join(
        f"app 1/{1 + (i % 10 == 0)} {1 + i / 1000:.6f}: 1000000 cpu-clock:\n"
        "\t401000 work+0x0 (/no/app)\n\n" for i in range(samples)))
    assert [row["name"] for row in section("finding", "script")] == names


@pytest.mark.parametrize("collector", ["mem", "sysmon@100"])
def test_a_growing_heap(collector):
    profile("-e", collector, faults(), "grows")
    row = finding("growing heap")
    assert row["line"] == line("faults.c", "grows") if collector == "mem" else "-e mem" in page()


@pytest.mark.parametrize("collector", ["sysmon", "walltime"])
def test_threads_that_share_a_core(collector):
    profile("-e", collector, faults(), "crowded")
    first = section("finding")[0]
    assert first["name"] == "shared core" and float(first["share"]) == approx(0.5, abs=0.15)


@pytest.mark.parametrize("collector", ["usertime", "walltime"])
def test_a_sleep_is_blocked_time(collector):
    profile("-e", collector, faults(), "sleeps")
    assert 0.2 < shares("time")["blocked"] < 0.7
    assert collector == "walltime" or "No finding" not in page()
    assert ("-e walltime" in page()) == (collector == "usertime")


def test_selected_ranks_keep_their_blocked_time():
    run(*mpirun(2), "measure", "-q", faults(), "sleeps")
    run("db", "build")

    def blocked(*options):
        return sum(float(row["value"]) for row in section("time", *options)
                   if row["name"] == "blocked")

    assert blocked("--rank=0") + blocked("--rank=1") == approx(blocked()) and blocked() > 0


def test_healthy_ranks_have_no_fault_of_ranks():
    profile_ranks("none", "-e", "mpit")
    assert {row["name"] for row in section("finding")} <= {"scalar loop"}
    assert shares("efficiency")["load balance"] > 0.9 and len(shares("efficiency")) == 3


def test_uneven_ranks():
    profile_ranks("uneven")
    first = section("finding")[0]
    assert first["title"] == "Imbalance in force" and "Rank 1 works" in first["detail"]
    assert float(first["value"]) == approx(0.25, rel=0.15) and "-e mpit" in page()
    pop = shares("efficiency")
    assert pop["load balance"] == approx(0.55 / 0.8, abs=0.04)
    assert pop["parallel efficiency"] == approx(pop["load balance"] * pop["communication"])


def test_a_late_rank():
    profile_ranks("sleeps", "-e", "mpit")
    assert finding("late rank")["title"] == "Rank 1 is late for MPI_Barrier"
    assert finding("late rank")["line"] == report("mpi-waits")[0]["line"]
    assert float(finding("late rank")["value"]) == approx(0.25, rel=0.25)
    with Screen("tview", pane=None) as screen:
        screen.after("", "[0 summary]", ">1. Rank 1 is late")
        screen.after("Enter", "[M MPI]", "[waits]", ">wait at collective")


def test_tiny_messages_without_samples():
    profile_ranks("tiny", "-e", "mpip")
    assert finding("tiny messages")["line"] == line("ranks.c", "chat")
    assert set(shares("time")) == {"MPI", "outside MPI"} and "-e usertime" in page()


@pytest.mark.parametrize("collector, name", [("mpip", "tiny messages"), ("omptp", "imbalance")])
def test_the_saving_of_one_rank_is_not_shared_among_all(collector, name):
    command = {"mpip": lambda: [ranks(), "tiny"],
               "omptp": lambda: [program("omp/sleeps.c", "-fopenmp")]}[collector]()
    run(*mpirun(2), "measure", "-q", "-e", collector, *command)
    run("db", "build")
    both, *each = (float(row["value"]) for selection in ("0-1", "0", "1")
                   for row in section("finding", f"--rank={selection}") if row["name"] == name)
    assert sum(each) / 2 == approx(both, rel=0.01)


def test_uneven_ranks_without_samples():
    profile_ranks("uneven", "-e", "mpip")
    outside = [float(row["app_s"]) - float(row["mpi_s"]) for row in report("mpi-ranks")]
    assert float(finding("imbalance")["value"]) == approx((outside[1] - outside[0]) / 2)
    assert "Rank 1 is outside MPI" in page()


def test_the_figures_of_a_known_run(solver):
    assert shares("time") == approx({"computing": 0.7, "MPI": 0.3, "OpenMP waits": 0, "I/O": 0,
                                     "system": 0, "GPU": 0, "blocked": 0})
    assert shares("efficiency") == approx(
        {"parallel efficiency": 0.7, "load balance": 0.7, "communication": 1})
    assert [(row["title"], row["value"], row["line"])
            for row in section("finding")] == [("Rank 2 is late in force", "3", "10")]
    assert shares("time", "--rank", "2")["computing"] == 1
    assert section("finding", "--time", "0:4") == []
    assert section("finding", "--filter", "self:force") == section("finding")


def test_lammps_with_unequal_ranks():
    first = section("finding", real_database("lammps-imbalanced"))[0]
    assert first["name"] == "imbalance" and "PairLJCut::compute" in first["title"]
    assert float(first["value"]) == approx((1.777 - 0.718) / 2, rel=0.25)


@pytest.mark.parametrize("name", ["small", "openmp-loops", "cuda-loops", "mpi-cpi", "mpi-cpi-xml"])
def test_imports_fit_the_page(name):
    assert "trust" in page(real_database(name))
    assert sum(shares("time", real_database(name)).values()) == approx(1)


def test_the_first_screen_leads_to_the_rows(solver, size):
    with Screen("tview", pane=None, size=size) as screen:
        screen.after("", "[0 summary]", "computing 70.0%, MPI 30.0%", ">1. Rank 2 is late in force")
        screen.after("Enter", "[6 balance]", "> force")
        screen.after("Escape k", "[0 summary]", "> ~ loop at solver.c:11")
        screen.after("Enter", "[5 lists]", "> loop at solver.c:11")
        screen.after("0 x", "loop at solver.c:11", "Useful time")


@pytest.mark.parametrize("launcher", ["", "mpirun.openmpi", "mpiexec.hydra"])
def test_report_prints_the_summary_once(launcher):
    start = mpirun(3, launcher) if launcher else []
    late = 'test "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 2 && sleep 0.5; exec "$0" scalar'
    output = run(*start, "measure", "--report", "sh", "-c", late, faults()).stdout
    assert output.count("loops ") == 1 and f"on {3 if launcher else 1} rank" in output
    assert "seen " not in output and os.listdir() == ["measurements"]


@pytest.mark.parametrize("option", ["--report", "--view"])
def test_a_rank_that_leaves_early_still_ends_the_job(option):
    assert run(*mpirun(2), "measure", option, ranks(), "leaves", status=None, timeout=20).returncode


def test_the_status_stays_the_programs():
    assert "no samples" in run("measure", "--report", "-e", "usertime@1", "sh", "-c", "exit 7",
                               status=7).stderr
    result = run("measure", "--view", faults(), "none")
    assert "no terminal" in result.stderr and "computing" in result.stdout


@pytest.mark.parametrize("launcher", ["", "mpirun.openmpi", "mpiexec.hydra"])
def test_view_opens_the_viewer(launcher):
    start = mpirun(2, launcher) if launcher else []
    command = shlex.join(map(str, [*start, "measure", "--view", faults(), "none"]))
    with Screen("sh", "-c", f"stty -g >before; {command}; s=$?; stty -g >after; exit $s") as screen:
        screen.after("", "[0 summary]", f"on {2 if launcher else 1} rank")
        screen.after("3", "[3 flat]", "scale")
        screen.after("q", "status 0")
    assert Path("before").read_text() == Path("after").read_text()
