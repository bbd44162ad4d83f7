"""Pausing, the environment variables, and statically linked programs."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import (BUILD, cost, info, mpirun, need, need_papi, profile, program, report, run,
                     wait_until)


def pkg_config(*options):
    need("pkg-config")
    return run("pkg-config", *options, "tview-measure",
               env={"PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}).stdout.split()


def static(source, how="-static"):
    return program(source, how, *pkg_config("--cflags", "--libs"))


def check_only_the_wanted_phases(metric="cpu time"):
    functions = report("functions", "measurements")
    expected = {"before": 0, "wanted": 0.4, "also_wanted": 0.4, "after": 0}
    assert {name: cost(functions, name) for name in expected} == approx(expected, 0.06, 0.006)
    assert cost(functions, "usleep", metric) == 0
    assert any("paused" in note for note in info("measurements")["notes"])


@pytest.mark.parametrize("compiler,flags", [("gcc", ["-no-pie", "-fno-pie"]), ("g++", [])])
def test_the_header_pauses_and_resumes(compiler, flags):
    binary = program("controlled.c", *flags, *pkg_config("--cflags"), compiler=compiler)
    measured = run("measure", "--paused", "-t", "-e", "walltime", binary)
    assert measured.stdout == run(binary).stdout and "warning" not in measured.stderr
    if compiler == "gcc":
        check_only_the_wanted_phases("wall time")
    assert info("measurements")["metrics"][1]["total"] == approx(0.8, rel=0.05)


def test_the_header_is_strict_c89():
    Path("a.c").write_text("#include <tview/measure.h>\n"
                           "int main(void) { measure_pause(); return 0; }")
    run("gcc", "-std=c89", "-pedantic", "-Wall", "-Werror", *pkg_config("--cflags"), "a.c")
    run("./a.out")


@pytest.mark.parametrize("target", ["measure", "group"])
def test_a_signal_pauses_and_resumes_every_process(target):
    phases = program("phases.c")
    script = "; ".join(f"{phases} {phase}:0.4; echo; read x"
                       for phase in ("first", "second", "kernel"))
    command = ["measure", "-q", "--paused", "--pause-signal=USR1", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          start_new_session=True) as launcher:
        for count in (1, 2, 3):
            launcher.stdout.readline()
            (os.kill if target == "measure" else os.killpg)(launcher.pid, signal.SIGUSR1)
            assert wait_until(lambda: [path.read_bytes()[:1] for path in Path().rglob("toggles")]
                              == [bytes([count])])
            launcher.stdin.write(b"\n")
        assert launcher.wait(30) == 0
    functions = report("functions", "measurements")
    assert [cost(functions, name) for name in ("first", "second", "in_kernel")] == approx(
        [0, 0.4, 0], 0.06, 0.006)


def test_a_run_that_stays_paused_says_so():
    assert "paused" in run("measure", "--paused", program("phases.c"), "first:0.05").stderr
    assert "paused" in run("db", "build", status=1).stderr
    assert "USR1" in run("measure", "--pause-signal=KILL", "true", status=2).stderr


def test_every_option_has_a_variable_and_wins_over_it():
    command = [program("phases.c"), "first:0.1"]
    settings = {"MEASURE_EVENTS": "pcsamp@500;walltime", "MEASURE_OUTPUT": "here",
                "MEASURE_QUIET": "1", "HPCRUN_TRACE": "1"}
    assert run("measure", *command, env=settings).stderr == ""
    assert [m["name"] for m in info("here")["metrics"]] == ["pc time", "wall time", "cpu time"]
    assert info("here")["trace_records"] > 0
    run("measure", "-eusertime", "-othere", *command, env={**settings, "MEASURE_TRACE": "off"})
    assert len(info("there")["metrics"]) == 1 and info("there")["trace_records"] == 0
    assert "paused" in run("measure", *command, env={"MEASURE_PAUSED": "yes"}).stderr
    strict = {"MEASURE_STRICT": "1", "MEASURE_EVENTS": "hwc"}
    run(program("without_perf.c"), "measure", *command, env=strict, status=125)
    for name in ("MEASURE_EVENTS", "MEASURE_PAUSE_SIGNAL"):
        assert "nonsense" in run("measure", *command, env={name: "nonsense"}, status=125).stderr


@pytest.mark.parametrize("how", ["-static", "-shared-libgcc"])
def test_a_program_with_the_archive_measures_itself(how):
    result = run(static("phases.c", how), "first:0.1", "thread:0.1", "child:0.1", "sleep:0.1",
                 "exit:4", env={"MEASURE_EVENTS": "walltime", "HPCRUN_TRACE": "1"}, status=4)
    assert result.stderr.count("data in") == 1
    run("db", "build")
    functions = report("functions")
    for name in ("first", "in_thread", "in_child"):
        assert cost(functions, name) == approx(0.1, abs=0.01)
    assert cost(functions, "usleep", "wall time") >= 0.099
    assert info()["trace_records"] > 0 and info()["partial_stacks"] <= 1 and info()["notes"] == []


def test_a_static_program_obeys_the_header_and_can_be_left_alone():
    binary = static("controlled.c")
    assert run(binary, env={"MEASURE_EVENTS": "none"}).stderr == "" and os.listdir() == []
    refusal = run(binary, env={"MEASURE_EVENTS": "hwc:PAPI_L2_TCM"}, status=125)
    assert refusal.stdout == "" and "started by measure" in refusal.stderr
    run(binary, env={"MEASURE_PAUSED": "1"})
    check_only_the_wanted_phases()


def test_a_static_program_has_counters_under_measure_and_one_run_under_mpirun():
    need_papi()
    profile("-e", "hwc:perf::PAGE-FAULTS@10", static("phases.c"), "pages:5000")
    assert cost(report("functions"), "touch_pages", "perf::PAGE-FAULTS") == approx(5000, abs=20)
    run(*mpirun(2), static("phases.c"), "first:0.05", env={"MEASURE_OUTPUT": "job"})
    assert info("job")["ranks"] == 2


@pytest.mark.parametrize("source", ["exception_storm.cpp", "thread_cancel.c", "blocking_calls.c"])
def test_the_archive_does_not_change_a_program(source):
    measured = run(static(f"hazards/{source}"), env={"MEASURE_EVENTS": "walltime"})
    assert measured.stdout == run(program(f"hazards/{source}")).stdout
    summary = info("measurements")
    assert summary["partial_stacks"] < 0.01 * summary["samples"]


def test_what_cannot_be_measured_is_told_how_to_proceed():
    for how in ("-static", "-static-pie"):
        assert "pkg-config" in run("measure", program("phases.c", how), status=125).stderr
    if os.getuid() == 0:
        shutil.copy(program("phases.c"), "privileged")
        os.chown("privileged", 65534, 65534)
        os.chmod("privileged", 0o4755)
        assert "a copy" in run("measure", "./privileged", status=125).stderr


def test_a_static_fortran_program_is_unchanged():
    assert run(static("output.f90")).stdout == run(program("output.f90")).stdout


def test_the_header_works_in_a_dynamic_program_that_has_the_archive_too():
    run("measure", "--paused", static("controlled.c", "-shared-libgcc"))
    check_only_the_wanted_phases()


def test_a_pause_is_taken_out_of_another_threads_wait():
    script = """
import ctypes, threading, time
def request(what):
    ctypes.CDLL(None).syscall(39, ctypes.c_long(0x747669657763746c), ctypes.c_long(what))
    return time.monotonic()
def pause_briefly():
    global paused
    time.sleep(0.1)
    start = request(1)
    time.sleep(0.4)
    paused = request(2) - start
    time.sleep(0.1)
thread = threading.Thread(target=pause_briefly)
start = time.monotonic()
thread.start()
thread.join()
print(time.monotonic() - start - paused)
"""
    unpaused = float(profile("-e", "walltime", "/usr/bin/python3", "-c", script).stdout)
    assert cost(report("functions"), "sem_wait", "wall time") == approx(unpaused, abs=0.03)
