"""The launcher and the runtime."""

import os
import re
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import (BUILD, ROOT, cost, info, mpirun, need, need_papi, paths, profile, program,
                     report, run, wait_until)


def runs():
    return sorted(Path("measurements").iterdir())


def test_the_summary_says_where_how_often_and_what_next():
    result = run("measure", "-o", "my runs", "-e", "usertime@200", program("phases.c"), "first:0.4")
    (folder,) = Path("my runs").iterdir()
    rate, place, next_step = result.stderr.splitlines()
    assert int(re.search(r"\((\d+) a second\)", rate)[1]) == approx(200, rel=0.1)
    assert str(folder) in place
    assert f"db build '{folder}'" in next_step
    assert run("measure", "-q", program("phases.c"), "first:0.05").stderr == ""


def test_threads_and_children_are_followed():
    phases = program("phases.c")
    profile("sh", "-c", f"{phases} thread:0.1 c11:0.15 child:0.2; true; exec {phases} first:0.1")
    functions = report("functions")
    expected = {"in_thread": 0.1, "in_c11_thread": 0.15, "in_child": 0.2, "first": 0.1}
    assert {name: cost(functions, name) for name in expected} == approx(expected, abs=0.01)
    assert len([row for row in report("threads") if row["program"] == "phases"]) == 5
    assert info()["notes"] == []


@pytest.mark.parametrize("perf", [True, False])
def test_system_time_lands_on_the_call_that_spent_it(perf):
    prefix = [] if perf else [program("without_perf.c")]
    run(*prefix, "measure", program("phases.c"), "first:0.3", "kernel:0.3", "second:0.2")
    run("db", "build")
    functions = report("functions")
    expected = {"first": 0.3, "in_kernel": 0.3, "second": 0.2}
    assert {name: cost(functions, name) for name in expected} == approx(expected, abs=0.025)


@pytest.mark.parametrize("variant", ["plain", "old loader", "container"])
def test_stacks_are_complete_through_odd_frames(variant):
    flags = ["-DOLD_LOADER", "-rdynamic"] if variant == "old loader" else []
    prefix = [program("without_perf.c")] if variant == "container" else []
    plugins = [program("plugin.c", "-shared", "-fPIC", f"-DNAME=plugin_{n}") for n in "ab"]
    run(*prefix, "measure", program("odd_frames.c", *flags), *plugins)
    run("db", "build")
    under_main = [row for path, row in paths(report("top-down")) if "main" in path]
    expected = {"with_alloca": 0.06, "realigned": 0.12, "large_frame": 0.06, "through_libc": 0.06,
                "in_handler": 0.12, "on_other_stack": 0.06, "in_vdso": 0.06, "plugin_a": 0.06,
                "plugin_b": 0.06}
    assert {name: cost(under_main, name) for name in expected} == approx(expected, abs=0.015)
    assert info()["partial_stacks"] <= 1
    assert not any("vdso" in note for note in info()["notes"])


def test_the_runtime_brings_only_libc_and_exports_only_its_interface():
    need("readelf", "nm")
    runtime = BUILD / "lib/tview/libtview-runtime.so"
    needed = set(re.findall(r"NEEDED.*\[(.*?)\.so", run("readelf", "-d", runtime).stdout))
    assert needed <= {"libc", "libdl", "libpthread", "librt", "ld-linux-x86-64"}
    libc = re.search(r"(/\S+/libc\.so\S*)", run("ldd", runtime).stdout)[1]

    def exports(library):
        lines = run("nm", "-D", "--defined-only", library).stdout.splitlines()
        return {line.split()[-1].split("@")[0] for line in lines if " A " not in line}

    interface = {"tview_start_collectors", "tview_is_first_runtime"}  # for our other libraries
    assert exports(runtime) - exports(libc) == {"__asan_default_options", *interface}


@pytest.mark.parametrize("status", [0, 3, 126])
def test_measure_ends_as_the_program_did(status):
    run("measure", program("phases.c"), f"exit:{status}", status=status)


def test_streams_pass_through_and_signals_are_forwarded():
    assert run("measure", "cat", input="text\n").stdout == "text\n"
    script = "trap 'echo caught; exit 5' USR1; echo ready; while :; do sleep 0.05; done"
    with subprocess.Popen(["measure", "sh", "-c", script], stdout=subprocess.PIPE) as launcher:
        launcher.stdout.readline()
        launcher.send_signal(signal.SIGUSR1)
        assert (launcher.stdout.read(), launcher.wait(30)) == (b"caught\n", 5)


def test_the_program_finds_the_same_descriptors_free():
    command = ["sh", "-c", "cd /proc/$$/fd; echo ? ??"]
    assert run("measure", *command).stdout == run(*command).stdout


def test_a_file_size_limit_stops_the_recording_and_not_the_program():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16384, 16384))

    result = run("measure", "-q", "-t", "-e", "usertime@5000", program("phases.c"), "first:0.6",
                 "pid", preexec_fn=limit)
    assert result.stdout and result.stderr.count("warning") == 1
    run("db", "build")
    assert info()["samples"] > 0 and info()["lost_samples"] > 0
    assert any("stopped early" in note for note in info()["notes"])


@pytest.mark.parametrize("command,status,words", [
    (["./missing"], 127, "No such file"),
    (["missing-everywhere"], 127, "command not found"),
    (["here"], 127, "./here"),
    (["./data"], 126, "chmod +x"),
    (["/"], 126, "is a folder"),
    (["./script"], 127, "interpreter"),
    ([], 2, "name the program"),
    (["--frobnicate", "./here"], 2, "--frobnicate"),
    (["-o", "", "./here"], 2, "name of a folder"),
    (["-e", "usertim", "./here"], 125, "did you mean usertime"),
    (["-e", "PAPI_TOT_CYC", "./here"], 125, "hwc:PAPI_TOT_CYC"),
    (["-e", "CPUTIME@5000", "./here"], 125, "did you mean usertime? A rate is in samples"),
    (["-e", "usertime@0", "./here"], 125, "positive"),
    (["-e", "usertime@999999", "./here"], 125, "highest rate"),
    (["-e", "usertime", "-e", "usertime@5", "./here"], 125, "twice"),
    (["-e", "hwc:PAPI_TOT_CYC@1000", "./here"], 125, "@1000Hz"),
    (["-e", "pcsamp:renamed", "./here"], 125, "no argument"),
    (["-e", "pcsamp:x.so", "./here"], 125, "no argument"),
    (["-e", "hwc:,", "./here"], 125, "name is missing"),
    (["-e", "hwcsamp:A@10", "-e", "hwcsamp:B@20", "./here"], 125, "one rate"),
    (["-e", "mem:sampled@9999999999", "./here"], 125, "largest rate"),
    (["-e", "iop", "-e", "iot", "./here"], 125, "only one of"),
    (["-o", "data/runs", "./here"], 125, "-o DIR"),
])
def test_bad_input_is_refused_before_anything_runs(command, status, words):
    Path("data").write_text("data")
    Path("here").write_text("#!/bin/sh\necho ran\n")
    Path("script").write_text("#!/no/such/shell\n")
    os.chmod("here", 0o755)
    os.chmod("script", 0o755)
    result = run("measure", *command, status=status)
    assert words in result.stderr and result.stdout == ""
    assert not list(Path().glob("measurements/*"))


def test_a_misspelt_event_gets_the_nearest_usable_names():
    need_papi()
    errors = run("measure", "-e", "hwc:perf::TASK-CLOK", "true", status=125).stderr
    assert "no such event" in errors and "usable events: perf::TASK-CLOCK" in errors


def test_an_unavailable_event_is_refused_with_the_cause():
    need_papi()
    command = [program("without_perf.c"), "measure", "-e", "hwc:PAPI_TOT_INS", "true"]
    assert "perf_event_open" in run(*command, status=125).stderr


def test_a_static_program_is_refused():
    assert "statically" in run("measure", program("split.c", "-static"), status=125).stderr


def test_a_run_without_samples_says_so_twice():
    assert "no samples" in run("measure", "-e", "usertime@1", "true").stderr
    assert "give it more work" in run("db", "build", status=1).stderr
    assert os.listdir() == ["measurements"]


def test_a_long_run_without_samples_is_not_told_to_do_more_work():
    message = run("measure", program("interruptions.c", "-fopenmp"), "deaf").stderr
    assert "went by without any" in message and "SIGURG" in message
    assert "SIGURG" in run("db", "build", status=1).stderr


def test_a_program_that_is_killed_at_once_is_not_told_to_do_more_work():
    said = run("measure", "-e", "usertime@1", "sh", "-c", "kill -TERM $$",
               status=-signal.SIGTERM).stderr
    assert "signal 15" in said and "more work" not in said


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size,options,script", [
    (4096, [], "sleep 0.3"),  # the launcher's own files
    (32768, ["-e", "sysmon@100"], "for i in $(seq 100); do /bin/true || exit; done"),
])
def test_no_write_of_ours_past_a_file_size_limit_ends_the_program(size, options, script):
    result = run("measure", *options, "sh", "-c", f"{script}; echo survived",
                 preexec_fn=limit_files(size))
    assert result.stdout == "survived\n" and "warning" in result.stderr


def test_a_program_that_runs_unmeasured_gets_the_environment_as_it_was():
    result = run("measure", "-e", "mpip", "-e", "omptp", "-e", "mem", "env",
                 preexec_fn=limit_files(0))
    assert "unmeasured" in result.stderr and result.stdout == run("env").stdout


def test_the_clocks_that_a_wrapper_reads_are_not_the_programs():
    profile("-e", "walltime@2000", "-e", "usertime@2000",
            "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=200000")
    functions = report("functions")
    clocks = sum(float(row["cpu time (E)"]) for row in functions
                 if "clock_gettime" in row["name"] or "vdso" in row["module"])
    assert clocks < 0.1 * cost(functions, "<measuring>")


def test_system_time_is_not_shared_with_calls_before_a_long_sleep():
    asleep = float(profile("-t", program("two_bursts.c")).stdout)
    functions = report("functions", "--time", f"{asleep + 0.35}:")
    assert cost(functions, "early") == 0 < cost(functions, "late")


def test_events_that_a_script_has_repeated_are_measured_once():
    profile("-e", "mpip", "env", "MEASURE_EVENTS=" + "usertime mpip mpi:x " * 6,
            program("phases.c"), "first:0.05")
    summary = info()
    assert [metric["name"] for metric in summary["metrics"]].count("cpu time") == 1
    assert cost(report("functions"), "first") == approx(0.05, abs=0.02)
    assert "usertime was not measured: it is given twice" in str(summary["notes"])


def test_the_runtimes_stubs_are_in_no_stack():
    profile("-e", "usertime@20000", program("stubs.c", f"-I{BUILD}/include"))
    assert [row["name"] for row in report("modules") if "libtview" in row["name"]] == []


def test_the_manual_names_every_option_collector_and_variable():
    manual = (ROOT / "man/measure.1").read_text().replace("\\-", "-")
    code = "".join(path.read_text() for path in (ROOT / "measure").rglob("*.[ch]"))
    options = re.findall(r'{ "([a-z-]+)", \w+_argument', code)
    collectors = re.findall(r"^[a-z]+", run("measure", "--list").stdout, re.MULTILINE)
    variables = re.findall(r'"(MEASURE_[A-Z_]+|HPCRUN_TRACE|MPIP)"', code)
    assert min(map(len, (options, collectors, variables))) > 9
    words = set(re.findall(r"[\w-]+", manual))
    assert {*("--" + name for name in options), *collectors, *variables} - words == set()


def test_serial_runs_at_once_do_not_mix():
    launchers = [subprocess.Popen(["measure", "-q", program("phases.c"), "first:0.05"])
                 for _ in range(5)]
    assert [launcher.wait(60) for launcher in launchers] == [0] * 5
    assert [info(folder)["threads"] for folder in runs()] == [1] * 5


@pytest.mark.parametrize("outside", [False, True])
@pytest.mark.parametrize("launcher", ["mpirun.openmpi", "mpiexec.hydra"])
def test_two_launches_at_once_give_two_whole_runs(launcher, outside):
    allocation = {**os.environ, "SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0"} if outside else None
    jobs = []
    for phase in ("first", "second"):
        start, measure = mpirun(3, launcher), ["measure", "-e", "hwc:PAPI_TOT_CYC"]
        start[1:1] = ["-launcher", "fork"] if "hydra" in launcher else []
        command = [*(measure + start if outside else start + measure), program("phases.c")]
        os.mkdir(phase)  # two mpiruns race for a shared session folder
        environment = {**(allocation or os.environ), "TMPDIR": os.path.abspath(phase)}
        jobs.append(subprocess.Popen([*command, f"{phase}:0.1"], env=environment, text=True,
                                     stdin=subprocess.DEVNULL, stderr=subprocess.PIPE))
    for job in jobs:
        errors = job.communicate(timeout=120)[1]
        assert job.returncode == 0, errors
        assert errors.count("data in") == 1 and errors.count("warning") <= 1
    found = []
    for folder in runs():
        assert info(folder)["ranks"] == 3
        names = [{row["name"] for row in report("functions", "--rank", rank, folder)}
                 for rank in "012"]
        found += {tuple(each & {"first", "second"}) for each in names}
    assert sorted(found) == [("first",), ("second",)]


def slurm(step, rank, *phases):
    place = {"SLURM_JOB_ID": "41", "SLURM_PROCID": str(rank)}
    if step is not None:
        place.update(SLURM_STEP_ID=str(step), SLURM_STEP_NUM_TASKS="2")
    run("measure", program("phases.c"), *phases, env=place)


def test_slurm_steps_and_repeats_in_one_step_do_not_mix():
    for step, rank, phase in [(0, 0, "first"), (1, 1, "second"), (0, 0, "kernel"), (0, 1, "first"),
                              (1, 0, "second"), (0, 1, "kernel")]:
        slurm(step, rank, f"{phase}:0.05")
    expected = {"slurm-41.0": "first", "slurm-41.0-2": "in_kernel", "slurm-41.1": "second"}
    assert [folder.name for folder in runs()] == list(expected)
    for folder in runs():
        assert info(folder)["ranks"] == 2
        assert cost(report("functions", folder), expected[folder.name]) == approx(0.1, abs=0.025)


def test_a_batch_script_is_serial_and_a_missing_rank_is_noted():
    slurm(None, 0, "first:0.02")
    slurm(None, 0, "first:0.02")
    assert len(runs()) == 2
    slurm(3, 1, "first:0.02")
    assert info("measurements")["notes"] == ["only 1 of the job's 2 ranks are in this data"]


def test_a_signal_to_the_whole_group_arrives_once():
    script = ("import signal, sys\n"
              "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN, signal.SIGRTMAX])\n"
              "print(flush=True)\n"
              "while signal.sigwait([signal.SIGRTMIN, signal.SIGRTMAX]) == signal.SIGRTMIN:\n"
              "    print('once', flush=True)")
    with subprocess.Popen(["measure", "-q", "/usr/bin/python3", "-c", script], bufsize=0,
                          stdout=subprocess.PIPE, start_new_session=True) as launcher:
        launcher.stdout.readline()
        assert wait_until(lambda: list(Path("measurements").rglob("*.elf")))  # under way
        os.killpg(launcher.pid, signal.SIGRTMIN)
        launcher.send_signal(signal.SIGRTMAX)  # forwarded after the other, if at all
        assert launcher.stdout.read() == b"once\n"


@pytest.mark.parametrize("event", ["usertime", "hwc:perf::TASK-CLOCK"])
def test_a_starting_thread_leaves_the_descriptors_alone(event):
    need_papi()
    assert run("measure", "-e", event, program("descriptor_race.c")).stdout == "0\n"


def test_two_launches_under_one_measure_are_noted():
    launch = " ".join([*mpirun(2), str(program("phases.c")), "first:0.02"])
    profile("sh", "-c", f"{launch}; {launch}")
    assert any("several parallel launches" in note for note in info()["notes"])


def test_a_descriptor_that_the_program_closes_is_closed():
    ours, theirs = os.pipe()
    with subprocess.Popen(["measure", "-q", "bash", "-c", f"exec {theirs}>&-; read x"],
                          stdin=subprocess.PIPE, pass_fds=[theirs]):
        os.close(theirs)
        assert select.select([ours], [], [], 30)[0] and os.read(ours, 1) == b""
