"""The runtime under ThreadSanitizer. It needs a build of its own, so TVIEW_RACES must be set.

Ticks bypass the sanitizer's handling of signals; races/gate.c says how. OpenMP's runtime and CUDA
are stand-ins. The sanitizer allocates before it is ready, so `mem`'s wrappers get other names here,
by which the program calls them.
"""

import os
import shutil
from pathlib import Path

import pytest

from cuda_programs import stand_ins, toolkit
from harness import BUILD, PROGRAMS, ROOT, cost, info, program, report, run

pytestmark = pytest.mark.skipif(not os.environ.get("TVIEW_RACES"), reason="TVIEW_RACES is not set")
SANITIZED = ["-O1", "-g", "-fsanitize=thread"]
HAS_CUDA = bool(os.environ.get("TVIEW_CUDA"))
ALLOCATORS = ("malloc calloc realloc free memalign aligned_alloc posix_memalign valloc pvalloc "
              "mmap mmap64 munmap mremap").split()


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("races")
    sanitized = [*SANITIZED, "-Wno-tsan", "-include", str(PROGRAMS / "races/prelude.h")]

    def make(flags, *targets):
        run("make", "-j2", f"CFLAGS={' '.join(flags)}", *targets, cwd=folder, timeout=900,
            env={"MAKEFLAGS": ""})

    run(ROOT / "configure", f"--with-cuda={toolkit() if HAS_CUDA else 'no'}", "CC=gcc", cwd=folder,
        timeout=900)
    # The sanitizer calls their dlsym before it is ready.
    make(["-O1", "-g"], "build/pic/measure/mpi/entry.o", "build/pic/measure/mpi/library.o")
    make(sanitized, "build/pic/mem.o")
    run("objcopy", *(f"--redefine-sym={name}=counted_{name}" for name in ALLOCATORS),
        folder / "build/pic/mem.o")
    make(sanitized, *(f"build/lib/tview/libtview-{name}.so"
                      for name in ("runtime-mpi-omp", "io", "mem", "pthreads")))
    (folder / "build/bin").mkdir()
    return shutil.copy(BUILD / "bin/measure", folder / "build/bin")


def build_program(*openmp_flags):
    """Returns the folders of its libraries."""
    shutil.copy(program("races/gomp.c", *SANITIZED, *openmp_flags, "-shared", "-fPIC",
                        "-Wl,-soname,libgomp.so.1"), "libgomp.so.1")
    flags, libraries, folders = [], ["./libgomp.so.1"], [Path.cwd()]
    if HAS_CUDA:
        _, driver, cupti = stand_ins()
        flags = ["-isystem", toolkit() / "include", f'-DWITH_CUDA="{next(cupti.glob("*.so.*"))}"']
        libraries.append(driver / "libcuda.so.1")
        folders += [driver, cupti]
    run("mpicc.mpich", *SANITIZED, *flags, "-fopenmp", f"-I{BUILD}/include", "-c",
        PROGRAMS / "races/threads.c")
    # With -fsanitize, the sanitizer's library would come first.
    run("mpicc.mpich", run("gcc", "-print-file-name=libtsan_preinit.o").stdout.strip(), "threads.o",
        "-Wl,--no-as-needed", program("races/gate.c", "-shared", "-fPIC"), "-ltsan", *libraries)
    return folders


@pytest.mark.parametrize("openmp_flags", [[], ["-DWITH_OMPT"]], ids=["gomp", "ompt"])
@pytest.mark.parametrize("events", [
    "mpip iop mem:sampled walltime@5000 pcsamp hwcsamp:perf::PAGE-FAULTS",
    "mpit iot mem sysmon hwc:perf::TASK-CLOCK@200000",
], ids=["totals", "traced"])
def test_threads_share_the_runtime_without_a_race(measure, events, openmp_flags):
    folders = build_program(*openmp_flags)
    events = [*events.split(), "usertime@5000", "omptp", "pthreads", *["cuda"] * HAS_CUDA]
    result = run(measure, *(f"-e{event}" for event in events), "./a.out",
                 env={"TSAN_OPTIONS": "ignore_noninstrumented_modules=1 use_sigaltstack=0",
                      "UCX_MEM_EVENTS": "no", "UCX_TLS": "self",
                      "LD_LIBRARY_PATH": ":".join(map(str, folders))})
    assert "200 OpenMP regions" in result.stderr
    assert int(result.stdout) > 0  # the program's own signals
    summary = info("measurements")
    assert not any("damaged" in note for note in summary["notes"])
    assert summary["samples"] > 100 and summary["partial_stacks"] < 0.05 * summary["samples"]
    assert cost(report("functions", "measurements"), "compute") > 0
    assert any("allocations" in each["name"] and each["total"] for each in summary["metrics"])
    for view in ("mpi-sites", "io", "locks", *["gpu"] * HAS_CUDA):
        assert report(view, "measurements")
