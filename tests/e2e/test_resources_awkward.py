"""mem, io, pthreads and sysmon, on programs that are easy to harm or to count wrongly."""

import re
import signal
import subprocess

import pytest
from pytest import approx

from harness import PROGRAMS, info, need, profile, report, run
from resource_programs import line, resource_program

ALL = "-e mem -e iot -e pthreads -e sysmon".split()


def awkward():
    return resource_program("awkward.c")


def total(view, column, *options, **wanted):
    rows = [row for row in report(view, *options) if wanted.items() <= row.items()]
    return sum(float(row[column]) for row in rows)


@pytest.mark.parametrize("way", ["wide", "pushed_back", "quick", "unjoined", "maps_in_handler"])
def test_leaks_are_valgrinds(way):
    need("valgrind")
    expected = ["10"]
    if way != "maps_in_handler":
        expected = re.findall(r"in use at exit: ([\d,]+)", run("valgrind", awkward(), way).stderr)
    profile(*ALL, awkward(), way)
    assert total("leaks", "bytes") == int(expected[0].replace(",", "")) and not info()["notes"]


@pytest.mark.parametrize("flag", ["-O2", "-static-libstdc++", "-DOWN_NEW"])
def test_a_module_keeps_its_own_library_and_its_constructor_ends(flag):
    source = PROGRAMS / "resources/module.cpp"
    run("g++", "-g", "-O2", flag, "-shared", "-fPIC", source, "-o", "m.so")
    status = subprocess.run([awkward(), "opens", "./m.so"]).returncode
    assert status == (12 if flag == "-DOWN_NEW" else 10)
    run("measure", *ALL, awkward(), "opens", "./m.so", status=status)
    assert "4321" in [row["bytes"] for row in report("leaks", "measurements")]


def test_a_pending_dlerror_is_kept():
    run("measure", *ALL, awkward(), "pending_error")


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_a_sanitizer_finds_no_more_than_it_would(sanitizer):
    binary = resource_program("awkward.c", f"-fsanitize={sanitizer}")
    way = "pauses" if sanitizer == "thread" else "wide"
    assert "Sanitizer" not in run("measure", *ALL, binary, way).stderr
    assert "has a sanitizer" in str(info("measurements")["notes"])


@pytest.mark.parametrize("events", [[], ["-e", "walltime", "-e", "omptp"], ALL])
def test_threads_that_inherit_our_memory_have_no_race(events):
    binary = resource_program("awkward.c", "-fsanitize=thread")
    assert "Sanitizer" not in run("measure", "-t", *events, binary, "detaches").stderr


def test_calls_after_a_jump_out_of_a_handler_count():
    profile("-e", "iop", awkward(), "jumps")
    assert total("io", "bytes_written") == 100000


def test_a_call_that_a_handler_interrupts_keeps_its_time():
    profile("-e", "iot", awkward(), "interrupted")
    first = report("functions", "--time", "0:0.3", "--metric", "I/O time")[0]
    in_view = total("io", "time_s", "--time", "0:0.3")
    assert float(first["I/O time (I)"]) == approx(in_view, abs=1e-5) and in_view > 0.1
    assert [total("io", column) for column in ("reads", "writes")] == [1, 1]
    assert total("io", "time_s") == approx(0.4, abs=0.1)


@pytest.mark.parametrize("collector", ["iop", "iot"])
def test_a_call_that_never_returned_counts(collector):
    run("measure", "-e", collector, awkward(), "hangs", status=-signal.SIGALRM)
    assert total("io", "time_s", "measurements", reads="1") == approx(0.3, abs=0.1)


def test_cancelled_waits_count():
    profile(*ALL, awkward(), "cancels")
    assert total("io", "time_s", path="<pipe>") == approx(0.2, abs=0.08)
    assert total("locks", "wait_s", lock="never") == approx(0.2, abs=0.08)


def test_a_pause_is_no_wait_and_an_inner_unlock_no_release():
    profile("-e", "pthreads", awkward(), "pauses")
    rows = [row for row in report("lock-paths") if row["lock"] == "mutex"]
    assert [float(row["time_s"]) for row in rows] == approx([0.2, 0.2], abs=0.05)
    assert f"awkward.c:{line('awkward.c', 'outer')}" in rows[1]["call_path"]


@pytest.mark.parametrize("collector", ["iop", "iot"])
def test_no_time_includes_a_pause(collector):
    profile("-e", collector, "-e", "pthreads", awkward(), "waits_in_pauses")
    assert total("io", "time_s") == approx(0.2, abs=0.08)
    assert float(report("top-down")[0]["I/O time (I)"]) == approx(total("io", "time_s"))
    assert total("table", "time_s", "--table=named-regions") == approx(0.2, abs=0.08)
    assert total("lock-paths", "time_s", lock="never") == approx(0.1, abs=0.06)


def test_a_child_does_not_inherit_the_time_of_a_pause():
    profile("-e", "iop", awkward(), "forks_after_a_pause")
    assert total("io", "time_s") == approx(0.3, abs=0.08)


def test_what_a_child_leaves_to_the_flush_at_its_exit_counts():
    output = profile("-e", "iop", awkward(), "prints_in_children").stdout
    assert total("io", "bytes_written") == len(output) == 4000


def test_the_heap_keeps_the_rest_of_a_trimmed_mapping():
    profile("-t", "-e", "mem", awkward(), "trims")
    heap = [round(int(row["value"]) / 2**20) for row in report("tracks") if row["track"] == "heap"]
    assert heap[heap.index(64):][:4] == [64, 32, 16, 0]


def test_sockets_count_and_the_toolkits_files_do_not():
    profile("-e", "iot", awkward(), "sockets")
    assert {row["path"] for row in report("io")} == {"<socket>", "<pipe>", "<bad descriptor>"}
    assert [total("io", column) for column in ("bytes_read", "bytes_written")] == [4300, 4300]


def test_no_process_has_what_another_used():
    profile("-e", "sysmon", awkward(), "in_turn")
    rows = report("processes")
    assert sorted(int(row["bytes_written"]) for row in rows) == [0, 0, 1000, 1000, 1000, 1000]
    assert [(int(row["faults"]) < 200, row["bytes_read"]) for row in rows
            if row["program"] == "true"] == [(True, "0")]
    assert sum(int(row["peak_resident"]) > 50 << 20 for row in rows) == 5
    assert 50 << 20 < total("hosts", "resident", process="<this job>") < 70 << 20
