"""Programs that have broken other profilers must behave as they do bare."""

import pytest

from harness import PROGRAMS, need_papi, program, run

HAZARDS = sorted(path.name for path in (PROGRAMS / "hazards").glob("*.c*"))


@pytest.mark.parametrize("source", HAZARDS)
def test_same_output_and_status_as_bare(source):
    need_papi()
    binary = program(f"hazards/{source}")
    bare = run(binary, status=None)
    for event in ("usertime", "hwc:perf::TASK-CLOCK"):
        measured = run("measure", "-q", "-t", "-e", event, binary, status=bare.returncode)
        assert measured.stdout == bare.stdout
        run("db", "check", "measurements")
