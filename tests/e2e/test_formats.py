"""The formats: as docs/formats.md has them, damaged, and at limits."""

import collections
import os
import random
import re
import resource
import struct
from decimal import Decimal
from pathlib import Path

import pytest

from harness import BUILD, capped, info, own_costs, program, report, run
from pinned_files import unpack

try:
    from format_reader import Database, Log, checksum, read_index
except ImportError as missing:
    if os.environ.get("TVIEW_REQUIRE_ALL"):
        raise
    pytest.skip(f"Python lacks {missing.name}", allow_module_level=True)


def scaled(amount, decimals):
    return Decimal(amount).scaleb(-int(decimals))


def test_a_reader_of_databases_from_the_page_agrees_with_the_reports():
    unpack()
    run("db", "build", "-j2", "-o", "fresh", "mpi", "files", "trace")
    read, paths = Database("fresh"), [()]
    contexts, scopes, threads = map(read.table, ("contexts", "scopes", "threads"))
    for number, context in enumerate(contexts[1:], 1):
        name = read.strings[scopes[context.scope].name]
        paths.append(paths[number - context.parent_distance] + (name,) * (context.kind in (3, 4)))
    values = read.parts("threads.values_end", read.table("by_thread"))
    traces = read.parts("threads.trace_end", read.columns["trace.blocks"])
    for number, metric in enumerate(read.metrics[:3]):
        profiled, traced = collections.Counter(), collections.Counter()
        for value in (value for own in values for value in own if value.metric == number):
            profiled[paths[value.context]] += scaled(value.amount, metric["decimals"])
        for _, symbol, of, weight in read.columns["trace.blocks"]:
            if (context := read.columns["symbols.context_plus_one"][symbol]) and of == number:
                traced[paths[context - 1]] += scaled(weight, metric["decimals"])
        assert profiled == +traced == own_costs(metric["name"], "fresh")
    assert [(own[0][0], own[-1][0]) for own in traces if own] == [
        (thread.first_time, thread.last_time) for thread, own in zip(threads, traces) if own]
    assert [(read.strings[thread.host], str(thread.pid)) for thread in threads] == [
        (row["host"], row["pid"]) for row in report("threads", "fresh")]
    assert [scaled(time, 9) for time in read.columns["points.time"]] == [
        Decimal(row["time_s"]) for row in report("tracks", "fresh")]
    table = [read.strings[name] for name in read.columns["tables.name"]].index("io-events")
    assert [read.strings[cell] for cell in read.columns[f"cells.{table}.5"]] == [
        row["path"] for row in report("table", "--table=io-events", "fresh")]
    assert read.notes == info("fresh")["notes"]


@pytest.mark.parametrize("options", [[], ["-t"]], ids=["totals", "trace"])
def test_a_reader_of_logs_from_the_page_agrees_with_the_reports(options):
    binary = program("phases.c")
    run("measure", "-q", *options, binary, "first:0.03", "thread:0.02")
    (log,) = map(Log, Path("measurements").rglob("*.log"))
    symbols = [(int(start, 16), int(size, 16), name) for start, size, name in re.findall(
        r"^(\w+) (\w+) [tT] (first|in_thread)$", run("nm", "-S", binary).stdout, re.M)]
    by_thread, by_function = collections.Counter(), collections.Counter()
    for (thread, metric, path), amount in log.costs.items():
        by_thread[str(thread)] += scaled(amount, log.metrics[metric][1])
        for start, size, name in symbols:
            if any(module == str(binary) and 0 <= at - start < size for module, at in path):
                by_function[name] += scaled(amount, 9)
    run("db", "build")
    assert by_thread == {row["thread"]: Decimal(row["cpu time"]) for row in report("threads")}
    assert len(by_function) == 2 and by_function.items() <= {
        row["name"]: Decimal(row["cpu time (I)"]) for row in report("functions")}.items()
    assert (log.samples, log.command) == (info()["samples"], info()["command"])


def test_that_reader_finds_the_rows_of_tables():
    unpack()
    logs = [Log(path) for path in sorted(Path("mpi").rglob("*.log"))]
    events = report("table", "--table=mpi-events", "mpi")
    assert [(str(log.rank), scaled(row["time_s"], 9)) for log in logs
            for row in log.rows["mpi-events"]] == [
        (row["rank"], Decimal(row["time_s"])) for row in events]


def test_damage_gives_the_right_answer_or_names_the_file():
    unpack()
    dump = program("resources/dump.c", f"-I{BUILD}/include", f"{BUILD}/lib/libtview-database.so.1",
                   f"-Wl,-rpath,{BUILD}/lib")
    commands = [["db", "report", "top-down", "--format=csv"], ["db", "report"], ["db", "info"],
                ["db", "report", "mpi-waits"], ["db", "report", "functions", "--time=0.02:0.06"],
                ["db", "export", "folded"], ["db", "export", "perfetto"], [dump, "database"]]
    right = [run(*command).stdout for command in commands]
    generator = random.Random(1)
    for number in range(32):
        path = Path("database", "columns.bin" if number % 11 else "manifest.xml")
        whole = path.read_bytes()
        at, flip = generator.randrange(len(whole)), 1 << generator.randrange(8)
        rest = bytes([whole[at] ^ flip]) + whole[at + 1:] if number % 7 else b""
        path.write_bytes(whole[:at] + rest)
        result = run(*commands[number % len(commands)], status=None)
        if result.returncode:
            assert result.returncode == 1 and str(path) in result.stderr
            assert not result.stdout or result.args[0] == str(dump)
        else:
            assert result.stdout == right[number % len(commands)]
        assert str(path) in run("db", "check", status=1).stderr
        path.write_bytes(whole)


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def constant(count, value=0):
    """A column that only claims its rows."""
    return 0, count, [(row, value, 8, 0, checksum(b"") % 2**32) for row in range(0, count, 16384)]


def rewrite(columns=None, edit=str, **counts):
    """Changes columns of `database` and counts in its manifest, and seals it again."""
    manifest, path = Path("database/manifest.xml"), Path("database/columns.bin")
    text, data = edit(manifest.read_text()), path.read_bytes()
    for name, count in counts.items():
        text = re.sub(f' {name}="\\d+"', f' {name}="{count}"', text, count=1)
    manifest.write_text(text)
    start, index = read_index(data)
    index |= {**(columns or {}), "manifest.checksum": constant(1, checksum(text.encode()))}
    packed = varint(len(index)) + b"".join(
        name.encode() + b"\0" + varint(coding) + varint(size) + varint(len(chunks))
        + b"".join(struct.pack("<QQQII", *chunk) for chunk in chunks)
        for name, (coding, size, chunks) in index.items())
    path.write_bytes(data[:start] + packed + struct.pack("<QQ", start, checksum(packed)) + data[:8])


def claim(table, count, value=0):
    _, index = read_index(Path("database/columns.bin").read_bytes())
    column = constant(count, value)
    return {name: column for name in index if name.startswith(f"{table}.")}


def before_end(text):
    return lambda manifest: manifest.replace("</tview-database>", f"{text}</tview-database>")


def grow(name, size):
    """Puts a hole before the last 24 bytes."""
    with open(f"database/{name}", "r+b") as file:
        file.seek(-24, os.SEEK_END)
        end = file.read()
        file.seek(size)
        file.write(end)


METRIC = '<metric name="m" unit="" decimals="0" total="0" description=""/>'
PAST_LIMITS = {
    "4,194,304": lambda: rewrite(claim("threads", 2**22 + 1), threads=2**22 + 1),
    "1,073,741,825 contexts": lambda: rewrite(contexts=2**30 + 1),
    "4,097 metrics": lambda: rewrite(edit=before_end(METRIC * 4096)),
    "threads times metrics": lambda: rewrite(edit=before_end(METRIC * 64), threads=2**22),
    "contexts times metrics": lambda: rewrite(edit=before_end(METRIC * 4095), contexts=2**20),
    "1,073,741,825 strings": lambda: rewrite(claim("strings", 2**30 + 1)),
    "4,097 tables": lambda: rewrite(claim("tables", 4097)),
    "2,147,483,648 rows": lambda: rewrite({**claim("tables", 1), "cells.0.0": constant(2**31)}),
    "131,072 columns": lambda: rewrite({f"c{n}": (0, 0, []) for n in range(2**17)}),
    "64 MiB": lambda: rewrite({**claim("source_bytes", 2**27), **claim("sources", 1, 2**27)}),
    "8 MiB": lambda: grow("manifest.xml", 2**33),
    "1 GiB": lambda: grow("columns.bin", 2**33),
    "column strings.end": lambda: rewrite(claim("strings", 2**30)),
    "column scopes.kind": lambda: rewrite(claim("scopes", 2**27)),
    "column contexts.size": lambda: rewrite(
        {**claim("contexts", 2**27, 2**27), **claim("sums", 2**27 + 1)}, contexts=2**27),
    "column threads.host": lambda: rewrite(threads=2**22),
    "index is malformed": lambda: rewrite({"points.time": (0, 2**60, constant(1)[2])}),
    "no manifest": lambda: rewrite(edit=before_end(
        "<a " + " ".join(f'a{n}=""' for n in range(300000)) + "/>")),
    "or no manifest": lambda: rewrite(edit=before_end("<a/>" * 2000000)),
    "manifest of a": lambda: rewrite(edit=lambda text: text.replace(
        "<tview", '<!DOCTYPE a [<!ENTITY b "c">]><tview', 1)),
    "format 2": lambda: rewrite(version=2),
}


@pytest.mark.parametrize("words", PAST_LIMITS)
def test_input_past_a_limit_is_refused_at_once(words):
    run("db", "build", "-", input="main;solve 3\n")
    PAST_LIMITS[words]()
    result = run("db", "check", status=1, **capped(2**27, resource.RLIMIT_DATA))
    assert words in result.stderr and re.match(r"db: database/\w+\.(xml|bin): ", result.stderr)


def test_a_tree_whose_subtrees_overlap_is_refused():
    run("db", "build", "-", input="".join(f"main;f{n} 1\n" for n in range(60)))
    count = info()["contexts"]
    sizes = [(row, count - row, *constant(1)[2][0][2:]) for row in range(count)]
    rewrite({"contexts.size": (0, count, sizes)})
    for view in ("top-down", "flat"):
        assert "subtree disagrees" in run("db", "report", view, "--format=csv", status=1).stderr


def test_what_a_later_release_may_add_is_ignored():
    unpack()
    before = report("top-down"), report("mpi-sites")
    rewrite({"contexts.colour": constant(7), "later.blocks": (99, *constant(7)[1:])},
            edit=lambda text: before_end("<later/>")(text).replace("<run ", '<run later="1" '))
    run("db", "check")
    assert (report("top-down"), report("mpi-sites")) == before
