"""Measurements hold no copy of the environment, nor of the program's memory."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from cuda_programs import measure_work
from harness import counts, info, program, run, wait_until

SECRET, PUBLIC = "kq7Zx2Vw9Jr4Ty6Bn1Mh8Gd3Fs5Lp0Wc", "Uo4Ei9Aa7Rb2Xn6Qz1Ht8Cv3Yk5Nm0Dj"


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def holders(text, *folders):
    """The files with any six letters of it, as they are or as part of a coded number."""
    pieces = [text.encode()[i:i + 6] for i in range(len(text) - 5)]
    pieces += [varint(int.from_bytes(piece, "little"))[:6] for piece in pieces]
    files = {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*")
             if path.is_file()}
    return [path.name for path, data in files.items() if any(piece in data for piece in pieces)]


@pytest.mark.parametrize("events", [["usertime", "mpip", "iop", "mem:sampled@64"],
                                    ["pcsamp", "mpit", "iot", "mem", "sysmon@100"]],
                         ids=["totals", "traced"])
def test_a_killed_job_under_all_collectors(events):
    events = [*events, "walltime", "omptp", "pthreads"]
    if counts("perf::PAGE-FAULTS"):
        events += ["hwc:perf::PAGE-FAULTS@10", "hwcsamp:perf::TASK-CLOCK"]
    binary = program("secret.c", "-fopenmp", "-DWITH_MPI", compiler="mpicc.mpich")
    environment = {**os.environ, "SECRET": SECRET, f"NAMED_{SECRET}": "1"}
    busy = subprocess.Popen(["sh", "-c", "while :; do :; done", SECRET], env=environment)
    job = subprocess.Popen(["measure", *(f"-e{event}" for event in events), binary, PUBLIC],
                           env=environment, stdout=subprocess.PIPE)
    try:
        assert job.stdout.readline() == b"waiting\n"
        assert wait_until(lambda: list(Path().glob("measurements/*/main/stacks")))
    finally:
        job.send_signal(signal.SIGTERM)
        job.communicate(timeout=60)
        busy.kill()
        busy.wait()
    run("db", "build", env=environment)
    assert any("turns measuring off" in note for note in info()["notes"])
    assert holders(SECRET, "measurements", "database") == [] and SECRET not in str(info())
    assert len(holders(PUBLIC, "measurements")) > 1  # the search does find the command line


def test_cuda():
    measure_work(SECRET=SECRET)
    assert holders(SECRET, "measurements", "database") == []
