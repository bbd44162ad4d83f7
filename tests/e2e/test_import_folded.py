"""Folded stacks, and what all text inputs share: encodings, compression and pipes."""

import bz2
import collections
import gzip
import os
import random
import shlex
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from harness import info, need, own_costs, refusal, report, run
from screen import Screen

CLEAN = "main;solve;dot 42\nmain;f(int, char) const;größe 7\nmain;thread 1 5\nmain;solve;dot 8\n"
COSTS = {("main", "solve", "dot"): 50, ("main", "f(int, char) const", "größe"): 7,
         ("main", "thread 1"): 5}


def zstd(data):
    need("zstd")
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


VARIANTS = {
    "clean": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n\t\n"),
    "trailing spaces": lambda data: data.replace(b"\n", b" \t \n"),
    "no final newline": lambda data: data.rstrip(),
    "tab and spaces": lambda data: data.replace(b"dot ", b"dot\t").replace(b"e 7", b"e   7"),
    "final semicolon": lambda data: data.replace(b"dot ", b"dot; "),
    "comments": lambda data: b"# interval: 100\n#\n" + data,
    "exponents": lambda data: data.replace(b" 42", b" 4.2e+01").replace(b" 8", b" 800E-2"),
    "joined files": lambda data: data.replace(b"main", b"\xef\xbb\xbfmain"),
    "gzip": gzip.compress,
    "gzip in two members": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "zstd": zstd,
    "zstd in two frames": lambda data: zstd(data[:9]) + zstd(data[9:]),
    "all at once": lambda data: gzip.compress(b"\xef\xbb\xbf\r\n" + data.replace(b"\n", b" \r\n")),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_way_to_save_the_file_gives_the_same_result(variant):
    Path("stacks").write_bytes(VARIANTS[variant](CLEAN.encode()))
    assert own_costs("samples", "stacks") == COSTS
    with open("stacks") as file:
        run("db", "build", "-", stdin=file)
    assert own_costs("samples") == COSTS and info()["samples"] == 62


@pytest.mark.parametrize("variant", ["crlf", "gzip", "zstd"])
def test_a_large_random_file_matches_a_count(variant):
    generator, expected, lines = random.Random(1), collections.Counter(), []
    for _ in range(20000):
        stack = tuple(generator.choices(["a", "b b", "ç" * 30], k=generator.randrange(1, 6)))
        expected[stack] += (count := generator.randrange(10**12))
        lines.append(f"{';'.join(stack)} {count}\n")
    Path("stacks").write_bytes(VARIANTS[variant]("".join(lines).encode()))
    assert own_costs("samples", "stacks") == expected


def test_pipes_of_any_kind():
    Path("stacks").write_text(CLEAN)
    for command in ("cat stacks | db export folded -", "db export folded <(gzip <stacks)",
                    "cat stacks | db export folded /dev/stdin"):
        assert "main;solve;dot 50\n" in run("bash", "-c", command).stdout
    piped = f"cat {shlex.quote(os.getcwd())}/stacks | tview --pane top-down -"
    with Screen("sh", "-c", piped) as screen:
        screen.cursor_on("dot")
        screen.press("q")
        screen.shows("status 0")


def test_fractions_and_huge_counts_are_exact():
    Path("stacks").write_text("a 0.1\na 0.2\nb 1.125\nc 0\n")
    assert own_costs("samples", "stacks") == {("a",): Decimal("0.3"), ("b",): Decimal("1.125")}
    assert run("db", "export", "folded", "stacks").stdout == "a 0.3\nb 1.125\n"
    Path("stacks").write_text(f"a {2**64 - 2}\nb 1\n")
    assert own_costs("samples", "stacks") == {("a",): 2**64 - 2, ("b",): 1}


def test_what_may_have_been_misread_is_noted():
    Path("stacks").write_text("a;b 10 20\na;c 5 0.0000000001\n")
    cut, two_counts = info("stacks")["notes"]
    assert "9 decimals" in cut and "two numbers" in two_counts


def test_each_of_several_files_is_a_thread():
    Path("one").write_text("a 1\n")
    Path("two").write_text("a 2\nb 0.5\n")
    run("db", "build", "one", "two")
    assert [(row["label"], row["samples"]) for row in report("threads")] == [
        ("one", "1"), ("two", "2.5")]


def test_a_name_that_looks_like_perf_output_is_still_a_name():
    Path("stacks").write_text("pool 3 worker: idle;step 2 1.5: x 9\n")
    assert own_costs("samples", "stacks") == {("pool 3 worker: idle", "step 2 1.5: x"): 9}


@pytest.mark.parametrize("data,cause", [
    (b"a 1\n\nb;c\n", "line 3: 'b;c' is not a stack and a count"),
    (b"a 1\r\n\r\nb -4\r\n", "line 3: 'b -4'"),
    (b"a 1\nb 1,000\n", "line 2"),
    (b"a 1\nb 1e\n", "line 2"),
    (b"a 1\nb 1e\v2\n", "line 2"),
    (bz2.compress(b"a 1\n"), "unpack it first"),
    (b"a 1\n42\n", "line 2"),
    (b"a 1\nb\0c 2\n", "line 2: has a zero byte"),
    (b"a 1\nb 18446744073709551615\n", "line 2: the counts add up to more than 64 bits"),
    (b"a 1\nb " + b"9" * 80, "line 2: the counts add up"),
    (b"a 0\n\n", "no stack with a count above zero"),
    (b"", "is empty"),
    ("a 1\n".encode("utf-16"), "UTF-16"),
    (b"\x7fELF\2\1\1\0\0", "measure --view ./stacks"),
    (b"\x89PNG\0\0", "no format that is known"),
    (gzip.compress(CLEAN.encode())[:-5], "cut short"),
    (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "the gzip data is damaged"),
    (b"\x28\xb5\x2f\xfd\x04", "cut short"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_text_is_refused_with_its_place(data, cause):
    Path("stacks").write_bytes(data)
    message = refusal("stacks")
    assert message.startswith("db: stacks: ") and cause in message


def test_without_a_run_it_says_how_to_record_one():
    assert "record a run with 'measure ./app'" in refusal()


def test_endless_input_is_refused():
    assert "line 1: 'y'" in run("bash", "-c", "yes | db info -", status=1, timeout=20).stderr
    endless_line = "yes | tr -d '\\n' | db info -"
    assert "longer than 16 MiB" in run("bash", "-c", endless_line, status=1, timeout=20).stderr
    assert "no format" in refusal("/dev/zero", timeout=20)
