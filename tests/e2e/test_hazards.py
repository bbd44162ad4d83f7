"""Programs of the kinds that have broken other profilers must behave as they do bare.

A case is named PROGRAM-ROWS-COLLECTOR, so `-k own_signals`, `-k row15` and `-k hwc` all select.
TVIEW_SOAK=N repeats each measured run N times.
"""

import contextlib
import dataclasses
import functools
import json
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from pytest import approx

import harness
from harness import (BUILD, PROGRAMS, cost, info, papi_units, paths, program, report, run,
                     unavailable)

REPEATS = int(os.environ.get("TVIEW_SOAK", "1"))
PATIENCE_S = 60
TASK_CLOCK = "perf::TASK-CLOCK"
COLLECTORS = {"usertime": "usertime", "walltime": "walltime", "hwc": f"hwc:{TASK_CLOCK}",
              "mem": "mem -e iot -e pthreads -e sysmon"}
ALL = tuple(COLLECTORS)
FORTIFY = ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")
BIND_NOW = "-Wl,-z,now"

POOL = ThreadPoolExecutor(1 + len(COLLECTORS))  # for the runs of one program, side by side

need_papi = functools.lru_cache(maxsize=None)(harness.need_papi)


def built(source, *flags):
    return program(f"hazards/{source}", *flags)


def library(source, *flags):
    return built(source, "-shared", "-fPIC", *flags)


def installed(name):
    path = Path(run("gcc", f"-print-file-name={name}").stdout.strip())
    if not path.is_absolute():
        unavailable(f"{name} is not installed")
    return path.resolve()


@dataclasses.dataclass(frozen=True)
class Case:
    """One way to run a program, and what may be expected of its measurement."""

    command: object  # a function that builds what is needed and returns the command
    status: int = 0
    preload: object = None  # a function that returns a library for LD_PRELOAD
    costs: dict = dataclasses.field(default_factory=dict)  # functions' known CPU seconds
    partial: str = ""  # why complete stacks are impossible
    gaps: tuple = ()  # the collectors under which `measure` may warn of gaps


def case(source, *arguments, flags=(), **expectations):
    """A program of the folder. An argument may be a function that returns it."""
    def command():
        return [built(source, *flags), *[a() if callable(a) else a for a in arguments]]

    return Case(command, **expectations)


def plugin(name, *flags):
    def build():
        path = library("../plugin.c", f"-DNAME={name}", *flags)
        return shutil.copy(path, path.with_name(f"{name}.so"))

    return build


def with_runpath():
    def beside(other):
        return f"$ORIGIN/../{other.parent.name}"

    loader = library("libraries/loader.c", f"-Wl,-rpath,{beside(library('../plugin.c'))}")
    return [built("runpath.c", f"-Wl,-rpath,{beside(loader)}"), f"{beside(loader)}/loader"]


def with_busy_constructor():
    return [built("plain.c", "-Wl,--no-as-needed", library("libraries/busy_constructor.c")), "0.05"]


def with_namesakes():
    """A program that brings unrelated libraries under the names of those that the runtime loads."""
    names = ["libunwind.so.8", "libunwind-x86_64.so.8", "libpfm.so.4"]
    namesakes = [library("libraries/loader.c", f"-Wl,-soname,{name}") for name in names]
    for name, namesake in zip(names, namesakes):
        shutil.copy(namesake, namesakes[0].parent / name)
    return [built("plain.c", "-Wl,--no-as-needed", *namesakes, f"-Wl,-rpath,{namesakes[0].parent}")]


def with_tool_in_front():
    tool = library("libraries/other_tool.c")
    return ["sh", "-c", 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$1"', tool, built("watched_by_tool.c")]


def with_own_papi():
    need_papi()
    papi_units()
    return [built("own_papi.c", "-lpapi")]


def jemalloc():
    return installed("libjemalloc.so.2")


AFTERWARDS = {"afterwards": 0.1}
FAMILY = {"in_child": 0.08, "in_thread_of_child": 0.08, "afterwards": 0.04}
FOREIGN_STACK = "its stacks begin in no thread's entry function"

CASES = {
    "action_storm": case("action_storm.c"),
    "aligned_allocation": case("allocator_family.c"),
    "asan": case("allocator_family.c", flags=["-fsanitize=address"], gaps=("mem",)),
    "blocked_signals": case("blocked_signals.c"),
    "blocking_calls": case("blocking_calls.c"),
    "brief_tasks": case("brief_tasks.c"),
    "busy_constructor": Case(with_busy_constructor),
    "busy_threads": case("busy_threads.c", costs={"compute": 0.64}),
    "cancel_anywhere": case("cancel_anywhere.c"),
    "chdir_clearenv": case("chdir_clearenv.c"),
    "close_all_fds": case("close_all_fds.c", gaps=("hwc",)),
    "coroutines": case("coroutines.c", partial=FOREIGN_STACK),
    "coroutines_by_hand": case("coroutines.c", "by-hand", partial=FOREIGN_STACK),
    "cxx_plugin": case("cxx_plugin.c", lambda: library("libraries/throwing.cpp")),
    "deep_recursion": case("deep_recursion.c", partial="they are cut", gaps=ALL),
    "descriptor_takeover": case("descriptor_takeover.c", gaps=("hwc",)),
    "dlopen_churn": case("dlopen_churn.c"),
    "errno_rounding": case("errno_rounding.c"),
    "exception_storm": case("exception_storm.cpp"),
    "exec_chain": case("exec_chain.c", gaps=ALL),
    "floating_point_traps": case("floating_point_traps.c"),
    "fork_exec": case("fork_exec.c"),
    "fork_no_exec": case("fork_no_exec.c"),
    **{f"fork_by_{way.strip('_')}": case("fork_kinds.c", way, costs=FAMILY)
       for way in ("thread", "handler", "daemon", "_Fork", "syscall")},
    "fortified": case("fortified.c", flags=FORTIFY),
    "fortified_jump": case("small_alternate_stack.c", flags=[BIND_NOW, *FORTIFY]),
    "full_stack": case("full_stack.c", flags=[BIND_NOW]),
    "gprof_build": case("gprof_build.c", flags=["-pg"]),
    "hand_assembly": case("hand_assembly.c", partial="its unwind data is missing or untrue"),
    "jemalloc": case("malloc_storm.c", preload=jemalloc),
    "jit_code": case("jit_code.c", partial="generated code has no unwind data"),
    "killed_by_signal": case("killed_by_signal.c", status=-signal.SIGTERM),
    "large_fork": case("large_fork.c"),
    "lazy_thread_local": case("lazy_thread_local.c", lambda: library("libraries/thread_local.c")),
    "loader_lock_walk": case("loader_lock_walk.c"),
    "main_thread_exit": case("main_thread_exit.c",
                             costs={"outlive_main": 0.12, "say_goodbye": 0.04}),
    "malloc_storm": case("malloc_storm.c"),
    **{f"mask_by_{way}": case("other_masks.c", way, costs={"while_blocked": 0.2})
       for way in ("handler", "attribute", "jump", "sighold")},
    "module_reuse": case("module_reuse.c", plugin("small"), plugin("large", "-O0")),
    "namesakes": Case(with_namesakes, partial="libunwind's name is taken", gaps=ALL),
    "no_descriptors_left": case("no_descriptors_left.c", gaps=ALL),
    "old_versions": case("old_versions.c"),
    "other_tool_behind": case("watched_by_tool.c",
                              preload=lambda: library("libraries/other_tool.c")),
    "other_tool_in_front": Case(with_tool_in_front, gaps=("mem",)),
    "outside_main": case("outside_main.c"),
    "own_libunwind": case("own_libunwind.c", flags=["-lunwind"]),
    "own_papi": Case(with_own_papi, costs=AFTERWARDS),
    "own_signals_handler": case("own_signals.c", "handler", costs={"compute": 0.2}),
    **{f"own_signals_{way}": case("own_signals.c", way, gaps=ALL)
       for way in ("sigwait", "signalfd", "unblock", "exec")},
    "own_sigprof": case("own_sigprof.c"),
    "rare_waits": case("rare_waits.c"),
    **{f"reset_signals_{way}": case("reset_signals.c", way, costs=AFTERWARDS)
       for way in ("usual", "old", "syscall")},
    "runpath": Case(with_runpath),
    "short_threads": case("short_threads.c"),
    "small_alternate_stack": case("small_alternate_stack.c", flags=[BIND_NOW],
                                  costs={"on_fault": 0.2}),
    "spawn_helpers": case("spawn_helpers.c"),
    "stripped": case("plain.c", flags=["-g0", "-s", "-fno-asynchronous-unwind-tables"],
                     partial="it has no unwind data"),
    "thread_cancel": case("thread_cancel.c"),
    "timeout_jump": case("timeout_jump.c", costs=AFTERWARDS),
    "tiny_stacks": case("tiny_stacks.c"),
    "worker_exit": case("worker_exit.c"),
    "worker_hard_exit": case("worker_hard_exit.c"),
    "wrapper_storm": case("wrapper_storm.c"),
}

# Each row is one kind of ordinary behaviour. 33 and 34 are MPI's and OpenMP's.
ROWS = {
    1: ("taking the loader's lock", "loader_lock_walk dlopen_churn exception_storm"),
    2: ("a C++ plug-in in a C program", "cxx_plugin"),
    3: ("closing all descriptors", "close_all_fds descriptor_takeover"),
    4: ("cancelling threads", "thread_cancel cancel_anywhere"),
    5: ("code without unwind data", "jit_code hand_assembly stripped"),
    6: ("coroutines", "coroutines coroutines_by_hand"),
    7: ("reusing a library's addresses", "dlopen_churn module_reuse"),
    8: ("allocation and lazy thread-local data", "malloc_storm lazy_thread_local"),
    9: ("very deep recursion", "deep_recursion"),
    10: ("small thread stacks", "tiny_stacks full_stack"),
    11: ("a small alternate stack", "small_alternate_stack"),
    12: ("jumping out of a handler", "timeout_jump"),
    13: ("its own profiling timers", "own_sigprof gprof_build"),
    14: ("resetting every signal", "reset_signals_usual reset_signals_old reset_signals_syscall "
                                   "own_signals_handler action_storm"),
    15: ("blocking and waiting for signals", "blocked_signals own_signals_sigwait "
         "own_signals_signalfd own_signals_unblock mask_by_handler mask_by_attribute mask_by_jump "
         "mask_by_sighold"),
    16: ("calls that a signal interrupts", "blocking_calls rare_waits"),
    17: ("errno and floating-point state", "errno_rounding floating_point_traps"),
    18: ("ticks in the runtime, or too many", "wrapper_storm deep_recursion"),
    19: ("many busy threads", "busy_threads"),
    20: ("thousands of brief threads", "short_threads brief_tasks"),
    21: ("fork without exec", "fork_no_exec fork_by_thread fork_by_handler fork_by_daemon "
                              "fork_by_Fork fork_by_syscall"),
    22: ("starting helpers from a large process", "spawn_helpers large_fork"),
    23: ("exec", "fork_exec exec_chain own_signals_exec"),
    24: ("ending without exit handlers", "worker_hard_exit killed_by_signal"),
    25: ("ending from another thread", "worker_exit main_thread_exit"),
    26: ("work outside main", "outside_main busy_constructor"),
    27: ("descriptors, folder and environment", "close_all_fds descriptor_takeover chdir_clearenv"),
    28: ("dlopen that depends on its caller", "runpath"),
    29: ("another allocator or tool", "jemalloc asan other_tool_behind other_tool_in_front"),
    30: ("the whole malloc family", "malloc_storm aligned_allocation"),
    31: ("other entry points of libc", "fortified fortified_jump old_versions"),
    32: ("its own copy of our libraries", "own_libunwind own_papi namesakes"),
    35: ("fork and threads under PAPI", "fork_no_exec fork_by_thread own_papi"),
    36: ("counters that cannot be had", "no_descriptors_left"),
}


@dataclasses.dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    cpu: float  # of the process and all that it waited for
    own_cpu: float  # of the process alone


def execute(command, environment, folder):
    """Runs a command, which is killed with its descendants if it hangs."""
    # A sanitized launcher looks for leaks in a child, whose time would pass for the program's.
    environment = {"ASAN_OPTIONS": "detect_leaks=0", **environment}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                   stdout=out, stderr=errors, start_new_session=True,
                                   env={**os.environ, **environment}, cwd=folder)
        with os.fdopen(os.pidfd_open(process.pid)) as ending:
            ended = select.select([ending], [], [], PATIENCE_S)[0]
        own_cpu = time.clock_gettime(~process.pid << 3 | 2)  # what clock_getcpuclockid gives
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert ended, f"{command} hangs"
        out.seek(0)
        errors.seek(0)
        return Outcome(process.returncode, out.read(), errors.read(),
                       usage.ru_utime + usage.ru_stime, own_cpu)


@functools.lru_cache(maxsize=None)
def prepare(name):
    """Builds a case. Returns its command, its environment and the future outcome of a bare run."""
    variables = {}
    if CASES[name].preload:
        if "libasan" in run("ldd", BUILD / "bin/measure").stdout:
            pytest.skip("a launcher with AddressSanitizer cannot have another malloc preloaded")
        variables["LD_PRELOAD"] = str(CASES[name].preload())
    command = CASES[name].command()
    folder = tempfile.mkdtemp(dir=Path.cwd())
    return command, variables, POOL.submit(execute, command, variables, folder)


def measured_runs(name, event, folder=Path()):
    """Measures a case, checks that it was unharmed, and yields the CPU time that it used."""
    command, variables, bare = prepare(name)
    collector = re.match(r"\w+", event)[0]
    if collector == "hwc":
        need_papi()
    for _ in range(REPEATS):
        shutil.rmtree(folder / "measurements", ignore_errors=True)
        outcome = execute(["measure", "-q", "-t", "-e", *event.split(), *command],
                          variables, folder)
        errors, expected = outcome.stderr, bare.result()
        assert expected.status == CASES[name].status, f"it fails even bare: {expected.stderr}"
        if collector in CASES[name].gaps:
            errors = re.sub(r"measure: warning: the run has notes.*\n\Z", "", errors)
        assert outcome.status == expected.status, errors
        assert errors == expected.stderr
        assert outcome.stdout == expected.stdout
        yield outcome.cpu - outcome.own_cpu


def need_task_clock():
    if any("perf_event_open" in note for note in info("measurements")["notes"]):
        unavailable("perf_event_open is refused here")


def total(summary, metric):
    return sum(each["total"] for each in summary["metrics"] if each["name"] == metric)


def test_every_row_and_every_program_has_a_case():
    assert list(ROWS) == [*range(1, 33), 35, 36]
    assert {name for _, names in ROWS.values() for name in names.split()} == set(CASES)
    text = Path(__file__).read_text()
    for source in (PROGRAMS / "hazards").rglob("*.c*"):
        assert f'{source.name}"' in text


def label(name):
    return "-".join([name, *(f"row{row:02}" for row in ROWS if name in ROWS[row][1].split())])


def check_case(name, collector, folder):
    expected, data = CASES[name], folder / "measurements"
    for cpu in measured_runs(name, COLLECTORS[collector], folder):
        summary = info(data)
        assert summary["samples"] > 0
        assert not [note for note in summary["notes"] if "damaged" in note]
        if collector != "usertime":
            continue
        assert total(summary, "cpu time") == approx(cpu, rel=0.1)
        assert summary["lost_samples"] == 0
        assert expected.partial or summary["partial_stacks"] < 0.01 * summary["samples"]
        if expected.costs:
            functions = report("functions", data)
            found = {function: cost(functions, function) for function in expected.costs}
            assert found == approx(expected.costs, rel=0.1, abs=0.01)


@pytest.fixture(scope="module")
def verdicts(request, tmp_path_factory):
    """A function that checks a case under all its selected collectors at once, to save time."""
    selected = [item.callspec.params for item in request.session.items
                if item.originalname == "test_harmless"]

    @functools.lru_cache(maxsize=None)
    def check(name):
        prepare(name)
        collectors = [each["collector"] for each in selected if each["name"] == name]
        futures = {each: POOL.submit(check_case, name, each, tmp_path_factory.mktemp(name + each))
                   for each in collectors}
        wait(futures.values())
        return futures

    return check


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize("name", CASES, ids=label)
def test_harmless(name, collector, verdicts):
    verdicts(name)[collector].result()


@pytest.mark.parametrize("name", ["jit_code", "hand_assembly", "stripped"])
def test_row05_stacks_that_cannot_be_walked_are_marked(name):
    for cpu in measured_runs(name, "usertime"):
        assert cost(report("top-down", "measurements"), "<partial stack>") > 0.5 * cpu


def test_row07_samples_go_to_the_library_that_was_loaded_then():
    for _ in measured_runs("module_reuse", "usertime"):
        found = {(row["module"], row["name"]): float(row["cpu time (I)"])
                 for row in report("functions", "measurements")
                 if row["name"] in ("small", "large")}
        assert found == approx({("small.so", "small"): 0.08, ("large.so", "large"): 0.16}, rel=0.15)


def test_row09_the_cut_is_marked_and_the_innermost_frames_are_kept():
    for cpu in measured_runs("deep_recursion", "usertime"):
        run("db", "build")
        tree = report("top-down")
        cut = cost(tree, "<stack too deep>")
        assert cut > 0.8 * cpu
        assert {path[0] for path, row in paths(tree) if row["name"] == "churn"} == {
            "<stack too deep>"}
        assert cost(report("functions"), "churn") > 0.7 * cut
        assert info()["notes"]


@pytest.mark.parametrize("event", ["usertime@20000", "walltime@20000", f"hwc:{TASK_CLOCK}@50000"])
@pytest.mark.parametrize("name", ["deep_recursion", "large_fork"])
def test_row18_row22_the_program_progresses_at_20_khz(name, event):
    for cpu in measured_runs(name, event):
        samples = info("measurements")["samples"]
        assert 0 < samples and (name == "large_fork" or samples < 20000 * cpu / 4)  # it backs off


@pytest.mark.parametrize("hertz", [1000, 5000])
def test_row19_every_busy_thread_gets_the_rate_asked_for(hertz):
    for cpu in measured_runs("busy_threads", f"usertime@{hertz}"):
        need_task_clock()
        # A new thread's first few ticks come sooner.
        assert 0.8 * hertz * cpu < info("measurements")["samples"] < 1.1 * hertz * cpu + 16 * 4
        workers = [row for row in report("threads", "measurements") if row["thread"] != "0"]
        assert [float(row["cpu time"]) for row in workers] == approx([0.04] * 16, rel=0.15)


def test_row20_the_time_of_brief_threads_lands_in_their_functions():
    Path("longer").touch()
    for _ in measured_runs("brief_tasks", "usertime"):
        need_task_clock()
        truth = json.loads(Path("truth").read_text())
        functions = report("functions", "measurements")
        assert {name: cost(functions, name) for name in truth} == approx(truth, rel=0.3)
        assert len(list(Path("measurements").rglob("*.log"))) == 1


def test_row23_every_image_is_kept_and_the_unmeasured_one_is_noted():
    images = 11
    for _ in measured_runs("exec_chain", "usertime"):
        run("db", "build")
        functions = report("functions")
        for name in ("before_failure", "after_failure"):
            assert cost(functions, name) == approx(images * 0.012, rel=0.15)
        assert len([row for row in report("threads") if float(row["cpu time"]) > 0.02]) == images
        (note,) = info()["notes"]
        assert "environment" in note


@pytest.mark.parametrize("collector", COLLECTORS)
def test_row23_an_exec_that_fails_often_costs_no_samples(collector):
    for cpu in measured_runs("floating_point_traps", COLLECTORS[collector]):
        need_task_clock()
        assert info("measurements")["samples"] > 0.5 * 1000 * cpu


def test_row26_the_constructor_of_a_library_is_in_the_total():
    constructor, destructor, main = 0.14, 0.02, 0.05
    for _ in measured_runs("busy_constructor", "usertime"):
        assert total(info("measurements"), "cpu time") > 0.97 * (constructor + destructor + main)


@pytest.mark.parametrize("name", ["fork_by_thread", "fork_by_daemon"])
def test_row35_every_thread_and_child_has_its_own_counter(name):
    for _ in measured_runs(name, COLLECTORS["hwc"]):
        functions = report("functions", "measurements")
        found = {function: cost(functions, function, TASK_CLOCK) for function in FAMILY}
        assert found == approx(FAMILY, rel=0.25)


@pytest.mark.parametrize("forbidden,event,cause", [
    (True, TASK_CLOCK, "perf_event_open"),
    (False, "perf::CONTEXT-SWITCHES", "only in the kernel"),
    (False, "perf::NO-SUCH-EVENT", "no such event"),
    (False, f"{TASK_CLOCK},perf::NO-SUCH-EVENT", "no such event"),
])
def test_row36_an_event_that_cannot_be_sampled_is_refused_before_the_start(forbidden, event, cause):
    need_papi()
    prefix = [program("without_perf.c")] if forbidden else []
    refusal = run(*prefix, "measure", "-e", f"hwc:{event}", "touch", "started", status=125)
    assert cause in refusal.stderr and os.listdir() == []


def test_row36_a_counter_that_fails_later_leaves_a_note():
    for _ in measured_runs("no_descriptors_left", COLLECTORS["hwc"]):
        summary = info("measurements")
        assert total(summary, TASK_CLOCK) > 0.08
        assert summary["notes"] or total(summary, TASK_CLOCK) > 0.17
    result = run("measure", "-e", COLLECTORS["hwc"], program("without_perf.c"), built("plain.c"))
    assert result.stdout == "done\n" and result.stderr.count("warning") == 1
