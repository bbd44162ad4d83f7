"""sysmon, against the kernel's own counts."""

import os
import shutil
import subprocess
from pathlib import Path

from pytest import approx

from harness import info, mpirun, profile, program, report, run
from resource_programs import resource_program


def test_a_process_its_tracks_and_its_threads():
    cpu, resident, faults, time = profile("-e", "sysmon@50",
                                          resource_program("usage.c")).stdout.split()
    (process, ) = report("processes")
    assert [float(process[column])
            for column in ("peak_resident", "faults", "cpu_s", "bytes_written")] == approx(
                [float(resident), float(faults), float(time), 200e6], rel=0.1)
    tracks = {}
    for row in report("tracks"):
        tracks.setdefault(row["track"], []).append(float(row["value"]))
    assert set(tracks) == {
        "resident memory", "CPU use", "input", "output", "page faults", "context switches",
        "host's free memory", "host's load"
    }
    assert max(tracks["resident memory"]) > 200e6 > 5 * tracks["resident memory"][-1]
    assert len(tracks["CPU use"]) > 10 and tracks["CPU use"] == sorted(tracks["CPU use"])

    status = Path("/proc/self/status").read_text()
    allowed = status.split("Cpus_allowed_list:")[1].split()[0]
    assert [(row["at_first"], row["cpus"]) for row in report("affinity")] == [(allowed, allowed),
                                                                              (allowed, cpu),
                                                                              (allowed, cpu)]
    job = report("hosts")[0]
    assert (job["process"], int(job["cpus"]), job["resident"]) == ("<this job>", os.cpu_count(),
                                                                   process["peak_resident"])
    assert 0 < int(job["least_available"]) < int(job["memory"]) and info()["notes"] == []
    run("db", "check")


def beside_a_busy_process(*command):
    shutil.copy(program("phases.c"), "intruder")
    with subprocess.Popen(["./intruder", "first:20"]) as intruder:
        try:
            run(*command)
        finally:
            intruder.kill()


def test_other_processes_and_ranks():
    beside_a_busy_process(*mpirun(2), "measure", "-e", "sysmon", program("phases.c"), "first:0.3")
    run("db", "build")
    others = {row["process"]: row for row in report("hosts")}
    assert "phases" not in others and "measure" not in others
    assert others["intruder"]["on_hosts"] == "1" and float(others["intruder"]["cpu_s"]) > 0.05
    assert [row["rank"] for row in report("processes")] == ["0", "1"]
    assert float(others["<this job>"]["cpu_s"]) == approx(0.6, rel=0.2)


def test_a_process_that_only_one_host_has():
    command = ["measure", "-e", "sysmon", "-o"]
    beside_a_busy_process(*command, "here", program("phases.c"), "first:0.3")
    run(*command, "there", program("phases.c"), "first:0.1")
    (log, ) = Path("there").rglob("*.log")
    with log.open("r+b") as file:  # the header's host
        file.seek(240)
        file.write(b"elsewhere\0")
    run("db", "build", "here", "there")
    (intruder, ) = [row for row in report("hosts") if row["process"] == "intruder"]
    assert (intruder["host"], intruder["on_hosts"]) == (os.uname().nodename, "1")
    assert {row["on_hosts"] for row in report("hosts") if row["process"] == "<this job>"} == {"2"}


def test_a_damaged_file_is_noted():
    run("measure", "-e", "sysmon", program("phases.c"), "first:0.2")
    (path, ) = Path("measurements").rglob("monitor")
    path.write_bytes(b"x" + path.read_bytes()[1:])
    assert "monitor is damaged" in info("measurements")["notes"][0]
