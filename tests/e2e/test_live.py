"""Jobs that are still running, hang or were killed: the view of stacks, and the live viewer."""

import glob
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from answer_programs import job, line, ranks, stuck
from harness import cost, info, mpirun, need, profile, report, rows, run, wait_until
from screen import Screen


def stacks():
    result = run("db", "report", "stacks", "--format", "csv", "measurements", status=None)
    return {(row["who"], row["state"], re.sub(".*join.*", "join", row["call"]), row["function"],
             row["line"])
            for row in rows(result.stdout) if not row["who"].startswith("helper")}


def cost_so_far(name):
    result = run("db", "report", "functions", "--format", "csv", "measurements", status=None)
    return cost(rows(result.stdout), name)


def heading():
    return " ".join(run("db", "report", "stacks", "measurements").stdout.split())


def hangs_at(expected, *command):
    with job(*command):
        assert wait_until(lambda: stacks() == expected), stacks()
    assert stacks() == expected


@pytest.mark.parametrize("flag, options",
                         [("-O2", []), ("-O0", ["-t"]), ("-O0", ["-e", "walltime"])])
def test_two_mutexes(flag, options):
    expected = {(f"thread {number}", "blocked", call, name, line("stuck.c", mark))
                for number, call, name, mark in [(0, "join", "main", "join"),
                                                 (1, "pthread_mutex_lock", "from_left", "left"),
                                                 (2, "pthread_mutex_lock", "from_right", "right")]}
    hangs_at(expected, "measure", *options, stuck(flag), "mutexes")


@pytest.mark.parametrize("flag, way", [("-O2", "later"), ("-O0", "at once")])
def test_a_read_that_never_returns(flag, way):
    hangs_at({("thread 0", "blocked", "read", "read_input", line("stuck.c", "read"))}, "measure",
             stuck(flag), way)
    assert "read_input (stuck.c" in heading() and "< main" in run(
        "db", "report", "stacks", "--format", "csv", "measurements").stdout
    assert "thread 0 in read_input" in run("db", "report", "measurements").stdout


@pytest.mark.parametrize("options", [[], ["-e", "mpit"]], ids=["samples", "mpit"])
def test_ranks_that_spin_in_mpi(options):
    expected = {("rank 0,2-3", "in MPI", "MPI_Barrier", "main", line("ranks.c", "barrier")),
                ("rank 1", "blocked", "read", "read_input", line("ranks.c", "never"))}
    hangs_at(expected, *mpirun(4), "measure", *options, ranks(), "hangs")
    assert heading().startswith("3 ranks in MPI_Barrier, rank 1 in read_input (")


def test_a_kill_that_has_to_wait_for_a_core_leaves_the_thread_where_it_was():
    expected = {("thread 0", "blocked", "read", "read_input", line("stuck.c", "read"))}
    script = """measure "$0" later &
                until [ -e crowd ]; do sleep 0.02; done
                for i in 1 2 3 4 5 6; do while :; do :; done & done
                rm crowd; wait"""
    with job("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c", script, stuck()):
        assert wait_until(lambda: stacks() == expected), stacks()
        pid = int(report("threads", "measurements")[0]["pid"])
        os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
        Path("crowd").touch()
        assert wait_until(lambda: not os.path.exists("crowd"))
        os.kill(pid, signal.SIGTERM)
        time.sleep(1.2)  # for a look
    assert stacks() == expected


def test_a_thread_that_mostly_sleeps_is_seen_asleep():
    with job("measure", stuck(), "polls"):
        looks = [time.sleep(0.25) or {row[1:3] for row in stacks()} for _ in range(10)]
    assert looks.count({("blocked", "usleep")}) >= 4
    result = run("db", "diff", "--fail-above=5", "measurements", "measurements", status=1)
    assert "proves nothing" in result.stderr


def test_without_a_look_it_does_not_claim_to_know():
    with job("measure", stuck(), "later"):
        assert wait_until(lambda: "read_input" in str(stacks()))
        (launch,) = Path("measurements").rglob("launch")
        silent = time.time_ns() + 3 * 10**8
        assert wait_until(lambda: int.from_bytes(launch.read_bytes()[24:32], "little") > silent)
    os.remove(*glob.glob("measurements/*/main/stacks"))
    assert {row[1] for row in stacks()} == {"blocked, last ran"} and "stopped after" in heading()


def fates():
    return [note.split(": ")[1] for note in info("measurements")["notes"] if "(pid" in note]


def test_a_note_tells_running_from_killed():
    with job("measure", "sh", "-c", '"$0" later; exit', stuck()):
        wait_until(lambda: "read_input" in str(stacks()))
        assert fates() == ["still running"]
        shutil.copytree("measurements", "elsewhere")
    assert wait_until(lambda: fates() in (["killed"], ["killed together with its launcher"]))
    shutil.rmtree("measurements")
    os.rename("elsewhere", "measurements")
    (launch,) = Path("measurements").rglob("launch")

    def overwrite(path, offset, data):
        with open(path, "r+b") as file:
            file.seek(offset)
            file.write(data)

    overwrite(launch, 64, b"far\0")
    for log in launch.parent.glob("*.log"):
        overwrite(log, 240, b"far\0")
        overwrite(log, 96, time.time_ns().to_bytes(8, "little"))
    for age, fate in (0, "still running"), (60, "killed together with its launcher, or suspended"):
        overwrite(launch, 24, (time.time_ns() - age * 10**9).to_bytes(8, "little"))
        assert fates() == [fate]


def test_a_job_that_has_ended_has_no_stacks():
    profile("sh", "-c", 'touch "go on"; (sleep 0.4; touch stop) & exec "$0" phases', stuck())
    assert "the run has ended" in run("db", "report", "stacks", status=1).stderr
    assert not glob.glob("measurements/*/main/stacks")


@pytest.mark.parametrize("options", [[], ["-t"]], ids=["totals", "traced"])
def test_the_viewer_follows_and_keeps_its_place(options, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with job("measure", *options, stuck(), "phases") as process:
        assert wait_until(lambda: cost_so_far("early") > 0.3)  # so that the hot path leads there
        with Screen("tview", "measurements", size=(100, 40), pane=None) as screen:
            screen.after("", "running", "seen thread 0 in")
            screen.after("1 / warm_up Enter l", "> ~ warm_up", "loop at")
            Path("go on").touch()
            later = f"loop at stuck.c:{line('stuck.c', 'later')}"
            screen.after("", "running", later, "> ~ warm_up", "loop at")
            screen.after("!", "running", "thread 0 running ~ a_later_one", "phases", "main")
            for key in "4 5 6 7 8 9 2 3".split():
                screen.after(key, f"[{key}")
            screen.after("1", "[1")  # a key would clear the message
            Path("stop").touch()
            screen.after("", "> ~ warm_up", "The job has ended", without=["running"])
            screen.after("q", "status 0")
        assert process.stdout.read() == "ended\n"
    assert not glob.glob("tview-live-*")


def test_a_suspended_job_is_silent_and_not_ended():
    with job("measure", stuck(), "phases") as process:
        wait_until(lambda: "early" in str(stacks()))
        os.killpg(process.pid, signal.SIGSTOP)
        with open(*glob.glob("measurements/*/main/launch"), "r+b") as launch:
            launch.seek(24)
            launch.write((time.time_ns() - 60 * 10**9).to_bytes(8, "little"))
        with Screen("tview", "measurements") as screen:
            screen.shows("silent")
            os.killpg(process.pid, signal.SIGCONT)
            screen.after("", "running", without=["silent"])


def test_it_reads_only_what_is_new_and_leaves_nothing(monkeypatch, tmp_path):
    need("strace")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # which cannot work under strace
    trace = "strace -f -y -o calls -e trace=read,pread64,mmap,openat".split()
    with job("measure", "-t", "-e", "usertime@10000", stuck(), "phases"):
        wait_until(lambda: glob.glob("measurements/*/main/*.log"))
        with Screen(*trace, "tview", "measurements") as screen:
            screen.shows("running")
            wait_until(lambda: Path("calls").read_text().count('run/main/launch", O_RDWR') > 4)
            os.kill(int(Path("calls").read_text().split()[0]), signal.SIGKILL)
            assert wait_until(lambda: not glob.glob("tview-live-*"))
    calls = re.findall(r"(\w+)\(.*measurements/.*\.log>.*= (\w+)$", Path("calls").read_text(), re.M)
    assert {call for call, _ in calls} <= {"read", "pread64"}
    contents = sum(int(size) for _, size in calls if size not in ("32", "2720"))
    assert 50000 < contents <= os.path.getsize(*glob.glob("measurements/*/main/*.log"))
    assert not re.search(r'"measurements/[^"]*", O_(RDWR|WRONLY)', Path("calls").read_text())
