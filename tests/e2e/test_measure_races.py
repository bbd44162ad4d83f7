"""The runtime under ThreadSanitizer. It needs a build of its own, so TVIEW_RACES must be set.

No samples are taken. The sanitizer holds a signal back and runs its handler later, with registers
that are stale, and without regard to the masks that the runtime sets by system calls. `mem` stands
aside in a sanitized program.
"""

import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, ROOT, info, program, report, run

pytestmark = pytest.mark.skipif(not os.environ.get("TVIEW_RACES"), reason="TVIEW_RACES is not set")
SANITIZED = ["-O1", "-g", "-fsanitize=thread"]


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    folder = tmp_path_factory.mktemp("races")

    def make(flags, *targets):
        run("make", "-j2", f"CFLAGS={' '.join(flags)}", *targets, cwd=folder, timeout=900,
            env={"MAKEFLAGS": ""})

    run(ROOT / "configure", "--without-cuda", "CC=gcc", cwd=folder, timeout=900)
    # The sanitizer calls their dlsym before it is ready.
    make(["-O1", "-g"], "build/pic/measure/mpi/entry.o", "build/pic/measure/mpi/library.o")
    make([*SANITIZED, "-Wno-tsan", "-include", str(PROGRAMS / "races/keep_pages.h")],
         *(f"build/lib/tview/libtview-{name}.so" for name in ("runtime-mpi-omp", "io", "pthreads")))
    (folder / "build/bin").mkdir()
    return shutil.copy(BUILD / "bin/measure", folder / "build/bin")


@pytest.mark.parametrize("trace", [False, True], ids=["totals", "traced"])
def test_threads_share_the_runtime_without_a_race(measure, trace):
    gomp = program("races/gomp.c", *SANITIZED, "-shared", "-fPIC", "-Wl,-soname,libgomp.so.1")
    shutil.copy(gomp, "libgomp.so.1")
    run("mpicc.mpich", *SANITIZED, "-fopenmp", f"-I{BUILD}/include", "-c",
        PROGRAMS / "races/threads.c")
    run("mpicc.mpich", *SANITIZED, "threads.o", "./libgomp.so.1", f"-Wl,-rpath,{Path.cwd()}")
    # A trace gets usertime unless something else samples, so this is one that never does.
    events = (["mpit", "iot", "sysmon", "hwc:perf::MAJOR-FAULTS@1000000"] if trace else
              ["mpip", "iop"])
    result = run(measure, "-eomptp", "-epthreads", *(f"-e{event}" for event in events), "./a.out",
                 env={"TSAN_OPTIONS": "ignore_noninstrumented_modules=1 use_sigaltstack=0",
                      "UCX_MEM_EVENTS": "no", "UCX_TLS": "self"})
    assert "200 OpenMP regions" in result.stderr
    assert not any("damaged" in note for note in info("measurements")["notes"])
    for view in ("mpi-sites", "io", "locks"):
        assert report(view, "measurements")
