"""Fixtures that every end-to-end test shares."""

import fcntl
import os

import pytest

import harness
import hpc_writer as hpc
import missing  # noqa: F401

pytest.register_assert_rewrite("struct_lines")

UNWANTED = ("TVIEW_DEBUG_PATH", "COLUMNS", "VISUAL", "NO_COLOR", "TVIEW_SSH")
# The other modules compare times, and so need the cores for themselves.
SHARING = """completion db docs export formats hazards import_[efh]* io large live mem mpi
    measure_[jprsu]* nothing_lost project remote report_* struct_* unit viewer_[st]* viewer_panes
    viewer_random""".split()


def is_timed(item):
    return not any(item.path.match(f"test_{glob}.py") for glob in SHARING)


def pytest_configure(config):
    config.addinivalue_line("markers", "timed: runs alone, since it compares times")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=is_timed)
    for item in filter(is_timed, items):
        item.add_marker("timed")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if is_timed(item) else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Puts the built commands first on PATH and keeps the tests out of the user's files."""
    harness.SCRATCH = tmp_path_factory.mktemp("programs")
    os.environ["PATH"] = f"{harness.BUILD / 'bin'}:{os.environ['PATH']}"
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ["EDITOR"] = "true"
    os.environ["LC_ALL"] = "C.UTF-8"
    os.environ.update(OMPI_MCA_oob_tcp_if_include="lo", OMPI_MCA_btl="self,vader")
    for name in list(os.environ):
        if name.startswith(("SLURM_", "MEASURE_", "PMI_", "PMIX_")) or name in UNWANTED:
            del os.environ[name]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


SOLVER = """\
int main(void) {
    setup();
    for (int step = 0; step < STEPS; step++) {
        force();
        exchange();
    }
    output();
}
void setup(void) { copy(input); }
void force(void) {
    for (int i = 0; i < pairs; i++) {
        sum += pull(i);
        sum -= push(i);
    }
}
void exchange(void) {
    copy(halo);
    MPI_Wait(request);
}
void copy(void *from) { while (*to++ = *from++); }
void output(void) { puts("done"); }
"""


@pytest.fixture
def solver(tmp_path, monkeypatch):
    """
    Makes `database` of a traced run of code/solver.c, and returns that file. Four ranks take 10 s:
    setup 1.5, force 3, exchange 4.5 (of which MPI_Wait 4) and output 1, but rank 2 has 7 s of force
    and does not wait. Rank 0's output runs two kernels on a GPU, which make the table `gpu`.
    """
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    source = tmp_path / "code/solver.c"
    file, cpu, gpu = f"src{source}", "CPUTIME (sec)", "GKER (sec)"
    for path in (source, tmp_path / "given" / file):
        path.parent.mkdir(parents=True)
        path.write_text(SOLVER)

    def at(number, *children):
        return hpc.line(number, *children, file=file)

    def call(site, name, number, *children):
        return at(site, hpc.call(name, *children, file=file, line=number))

    def thread(ids, metric, start, phases):
        trace, costs = [], {(leaf, metric): seconds for leaf, seconds in phases if seconds}
        for (leaf, _), seconds in [*costs.items(), ((None, None), 0)]:
            trace.append((10**18 + int(start * 10**9), leaf))
            start += seconds
        return hpc.Thread(ids, costs, trace)

    load, pull, push, halo, puts = map(at, (20, 12, 13, 20, 21))
    wait, scan, fft = (hpc.call(name, module=module, file=None, line=0) for name, module in (
        ("MPI_Wait", "/lib/libmpi.so"), ("scan", "/bin/kernels"), ("fft", "/bin/kernels")))
    step = hpc.loop(3, call(4, "force", 10, hpc.loop(11, pull, push, file=file)),
                    call(5, "exchange", 16, call(17, "copy", 20, halo), at(18, wait)), file=file)
    main = hpc.call("main", call(2, "setup", 9, call(9, "copy", 20, load)), step,
                    call(7, "output", 21, puts, scan, fft), file=file)
    threads = [thread({"RANK": rank, "THREAD": 0}, cpu, 0, [
        (load, 1.5), (pull, force - 1), (push, 1), (halo, 0.5), (wait, 7 - force), (puts, 1)])
        for rank, force in enumerate((3, 3, 7, 3))]
    threads.append(thread({"RANK": 0, "GPUCONTEXT": 1, "GPUSTREAM": 7}, gpu, 9,
                          [(scan, 0.25), (fft, 0.5)]))
    hpc.write_database(tmp_path / "given", [hpc.entry(main)], threads,
                       dict.fromkeys((cpu, gpu), list(hpc.SCOPES)), copied=[file])
    harness.run("db", "build", "given", cwd=tmp_path)
    return source


@pytest.fixture(params=[(80, 24), (200, 50)], ids=["80x24", "200x50"])
def size(request):
    return request.param
