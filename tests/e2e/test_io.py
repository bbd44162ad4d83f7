"""iop, io and iot, against strace."""

import collections
import os
import re
from decimal import Decimal
from pathlib import Path

import pytest

from harness import info, need, own_costs, profile, report, run
from resource_programs import by_line, line, resource_program

COLUMNS = ["reads", "bytes_read", "writes", "bytes_written"]
FORTIFIED = ["-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]


def ours(*options):
    return {
        os.path.basename(row["path"]): [int(row[column]) for column in COLUMNS]
        for row in report("io", *options)
        if row["path"].startswith(os.getcwd()) and row["reads"] + row["writes"] != "00"
    }


def straces(*command):
    need("strace")
    run("strace", "-ff", "-y", "-s0", "-o", "strace", *command)
    files = collections.defaultdict(lambda: [0, 0, 0, 0])
    for text in (text for path in Path().glob("strace.*")
                 for text in path.read_text().splitlines()):
        call = re.match(r"(p?read|p?write|sendfile)\w*\(.* = (\d+)$", text)
        names = re.findall(rf"<{re.escape(os.getcwd())}/(\w+)", text) if call else []
        for name, at in zip(names, (2, 0) if call and "read" not in call[1] else (0, )):
            files[name][at] += 1
            files[name][at + 1] += int(call[2])
    return files


@pytest.mark.parametrize("event, flags", [("iop", []), ("io", FORTIFIED), ("iot", [])])
def test_calls_and_bytes_agree_with_strace(event, flags):
    binary = resource_program("files.c", *flags)
    profile("-e", event, binary)
    assert list(report("io")[0])[:6] == ["path", *COLUMNS, "time_s"] and info()["notes"] == []
    assert ours() == straces(binary) and len(ours()) == 11
    assert ours()["second"] == [0, 0, 3, 14] and ours()["unclosed"] == [0, 0, 1, 16]
    written = own_costs("bytes written")
    assert sum(written.values()) == sum(int(row["bytes_written"]) for row in report("io"))
    assert sum(size for path, size in written.items()
               if "use_streams" in path) == ours()["stream"][3] + 15
    sites = by_line(report("io-sites"), "calls", "bytes")
    assert sites[line("files.c", "blocks")] == (100, 409600) and sites[line(
        "files.c", "printed")] == (5, 20480)
    run("db", "check")


@pytest.mark.parametrize("command",
                         ["dd if=/dev/zero of=zeros bs=1000 count=777 status=none", "fortran"])
def test_dd_and_fortran_agree_with_strace(command):
    command = [resource_program("files.f90")] if command == "fortran" else command.split()
    profile("-e", "iop", *command)
    found = ours()
    for name in found:
        os.remove(name)
    assert found == straces(*command) and found


def test_each_call_with_its_offset_and_result():
    profile("-e", "iot", resource_program("files.c"))
    events = report("table", "--table", "io-events")
    shown = [(row["site"], row["requested"], row["offset"], row["result"]) for row in events
             if row["path"].endswith("/posix")]
    assert shown[1:101] == [("write", "4096", str(4096 * i), "4096") for i in range(100)]
    assert shown[101:-1] == [("pwrite", "7", "1000000", "7"), ("writev", "30", "409600", "30"),
                             ("pwritev", "30", "50", "30"), ("pwritev2", "10", "409630", "10"),
                             ("fsync", "0", "", "0"), ("lseek", "0", "11", "11"),
                             ("read", "1000", "11", "1000"), ("pread", "1000", "1000000", "7"),
                             ("readv", "30", "1011", "30"), ("preadv64", "30", "5", "30"),
                             ("sendfile", "3000", "100", "3000")]
    assert {(row["path"], row["error"])
            for row in events if row["error"]} >= {("missing", "ENOENT"),
                                                   ("<bad descriptor>", "EBADF")}

    sizes = {(row["kind"], row["size_from"], row["size_to"]): row["calls"]
             for row in report("io-sizes") if row["path"].endswith("/posix")}
    assert sizes["write", "4096", "8191"] == "100" and sizes["read", "512", "1023"] == "2"
    writes = [row for row in events if row["path"].endswith("/posix")][11:21]
    part = f"{writes[0]['begin_s']}:{writes[-1]['end_s']}"
    assert ours("--time", part) == {"posix": [0, 0, 10, 40960]}
    assert sum(own_costs("bytes written", "--time", part).values()) == 40960
    assert Decimal(report("io", "--time",
                          part)[0]["time_s"]) == sum(Decimal(row["time_s"]) for row in writes)


def test_refusals():
    assert "only one of iop" in run("measure", "-e", "io", "-e", "iot", "true", status=125).stderr
    profile("-t", "-e", "iop", resource_program("files.c"))
    assert "-e iot" in run("db", "report", "io", "--time", "0:1", status=1).stderr
    assert "-e mem" in run("db", "report", "leaks", status=1).stderr
