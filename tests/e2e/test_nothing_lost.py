"""What was measured survives the program's end, and the program survives the disk's."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from harness import cost, info, need, program, report, run, unavailable

PATIENCE_S = 300
EARLY_S = 0.3
EARLY = f"early:{EARLY_S}"


def steered():
    return program("real/steered.c")


@contextlib.contextmanager
def started(*command, cpu_limit=(60, 60)):
    """A running command with pipes. It and its descendants do not outlive the test."""
    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, cpu_limit)

    with subprocess.Popen([str(word) for word in command], text=True, bufsize=1, preexec_fn=limit,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as process:
        watchdog = threading.Timer(PATIENCE_S, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            watchdog.join()
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def read_until(process, start):
    """The lines of output up to and including the first that starts like that."""
    lines = []
    while not lines or not lines[-1].startswith(start):
        lines.append(process.stdout.readline())
        assert lines[-1], process.stderr.read()
    return lines


def read_to_end(process):
    """The remaining lines of output, and all of stderr."""
    lines, errors = process.stdout.readlines(), process.stderr.read()
    process.wait()
    return lines, errors


def check_recovered(lines, ending):
    """The log is valid at every instant, so even the last second that the program told of is in."""
    late = max([float(line.split()[1]) for line in lines if line.startswith("late")], default=0)
    run("db", "build")
    run("db", "check")
    functions = report("functions")
    assert cost(functions, "early") > 0.9 * EARLY_S
    assert cost(functions, "late") >= 0.9 * late - 0.01
    assert [note for note in info()["notes"] if ending in note], info()["notes"]


@pytest.mark.parametrize("options", [[], ["-t"], ["-t", "-e", "walltime"]], ids=" ".join)
def test_sigkill(options):
    with started("measure", "-q", *options, steered(), EARLY, "forever") as process:
        lines = read_until(process, "late 0.20")
        os.kill(int(lines[-1].split()[2]), signal.SIGKILL)
        lines += read_to_end(process)[0]
    assert process.returncode == -signal.SIGKILL
    check_recovered(lines, "killed by SIGKILL")


def test_sigkill_of_the_whole_job():
    with started("measure", "-q", "-t", steered(), EARLY, "forever") as process:
        lines = read_until(process, "late 0.20")
        os.killpg(process.pid, signal.SIGKILL)
        lines += read_to_end(process)[0]
    check_recovered(lines, "killed")


@pytest.mark.parametrize("how,number", [("segv", signal.SIGSEGV), ("abort", signal.SIGABRT)])
def test_crash(how, number):
    with started("measure", "-q", "-t", steered(), "threads:4", EARLY, how) as process:
        lines, errors = read_to_end(process)
    assert (process.returncode, errors) == (-number, "")
    check_recovered(lines, f"killed by {number.name}")
    assert cost(report("functions"), "in_thread") > 0.01


@pytest.mark.parametrize("launch,status,ending", [
    ("timeout 1000 measure -q -t", 124, "killed by SIGTERM"),
    ("timeout -s KILL 1000 measure -q -t", -signal.SIGKILL, "killed"),
    ("measure -q -t timeout 1000", 124, "killed"),
])
def test_timeout(launch, status, ending):
    need("timeout")
    with started(*launch.split(), steered(), EARLY, "forever") as process:
        lines = read_until(process, "late 0.20")
        process.send_signal(signal.SIGALRM)  # which tells `timeout` that the time is up
        lines += read_to_end(process)[0]
    assert process.returncode == status
    check_recovered(lines, ending)


@pytest.mark.parametrize("hard,number", [(60, signal.SIGXCPU), (1, signal.SIGKILL)])
def test_cpu_time_limit(hard, number):
    with started("measure", "-q", "-t", steered(), EARLY, "forever",
                 cpu_limit=(1, hard)) as process:
        lines, errors = read_to_end(process)
    assert (process.returncode, errors) == (-number, "")
    check_recovered(lines, f"killed by {number.name}")


def with_small_disk():
    """The start of a command that has a disk of 1 MiB at `disk`, and saves its runs to `saved`."""
    need("unshare")
    os.mkdir("disk")
    mount = "mount -t tmpfs -o size=1m none disk"
    for option in ("-m", "-rm"):
        if run("unshare", option, "sh", "-c", mount, status=None).returncode == 0:
            script = f'{mount} && "$@"; status=$?; cp -r disk/runs saved; exit $status'
            return ["unshare", option, "sh", "-c", script, "sh"]
    unavailable("a tmpfs cannot be mounted in a private namespace")


def run_through(mishap, launch, afterwards):
    """Calls `mishap` with the program's id in mid-run. It must run on, with one warning."""
    steps = [EARLY, "wait", *afterwards]
    with started(*launch, steered(), *steps) as process:
        lines = read_until(process, "waiting")
        mishap(int(lines.pop().split()[1]))
        process.stdin.write("\n")
        rest, errors = read_to_end(process)
    assert process.returncode == 0, errors
    assert lines + rest == [step.split(":")[0] + "\n" for step in steps]
    assert errors.startswith("measure: warning:") and errors.count("measure:") == 1, errors
    return errors


@pytest.mark.parametrize("event", ["usertime", "walltime"])
@pytest.mark.parametrize("afterwards", ["threads:32 early:0.05", "child:0.05 child:0.05"])
def test_a_full_disk_stops_the_recording_and_not_the_program(afterwards, event):
    def fill(pid):
        with open(f"/proc/{pid}/cwd/disk/filler", "wb", buffering=0) as filler:
            with pytest.raises(OSError, match="No space"):
                for _ in range(1024):
                    filler.write(bytes(4096))

    launch = [*with_small_disk(), "measure", "-q", "-t", "-e", event, "-o", "disk/runs"]
    assert "stopped early" in run_through(fill, launch, afterwards.split())
    run("db", "build", "saved")
    assert cost(report("functions"), "early") > 0.9 * EARLY_S
    assert info()["notes"]


@pytest.mark.parametrize("afterwards", ["early:0.05", "threads:32", "child:0.05 child:0.05"])
def test_a_removed_folder_stops_the_recording_and_not_the_program(afterwards):
    run_through(lambda pid: shutil.rmtree("measurements"), ["measure", "-q", "-t"],
                afterwards.split())
    assert os.listdir() == []


def test_a_removed_log_is_not_written_any_further():
    with started("measure", "-q", "-t", steered(), "wait", "threads:32", "wait") as process:
        read_until(process, "waiting")
        (path,) = Path("measurements").rglob("*.log")
        with path.open("rb") as log:
            shutil.rmtree("measurements")
            size = os.fstat(log.fileno()).st_size
            process.stdin.write("\n")
            read_until(process, "waiting")
            assert os.fstat(log.fileno()).st_size <= size + 128 * 1024


def test_resident_memory_does_not_grow_with_the_trace():
    """A thread maps one extent of at most 128 KiB, however much it has written."""
    allowance_kib, lap = 256, ["calls:2000", "memory", "wait"]
    options = ["-q", "-t", "-e", "usertime@20000", "-e", "walltime@20000"]
    readings = []
    with started("measure", *options, steered(), "memory", *lap * 500) as process:
        while len(readings) < 2 or readings[-1][0] - readings[0][0] < 3 * allowance_kib:
            resident, mappings, _ = read_until(process, "waiting")[-2].split()
            (log,) = Path("measurements").rglob("*.log")
            readings.append((log.stat().st_size // 1024, int(resident), int(mappings)))
            process.stdin.write("\n")
    _, resident, mappings = zip(*readings)
    assert max(resident) - resident[0] < allowance_kib, readings
    assert max(mappings) - mappings[0] <= 4, readings


def test_a_disk_that_is_full_from_the_start_does_not_stop_the_program():
    script = 'cat /dev/zero >disk/filler 2>/dev/null; exec measure -o disk/runs sh -c "echo ran"'
    result = run(*with_small_disk(), "sh", "-c", script)
    assert result.stdout == "ran\n" and result.stderr.count("warning") == 1
