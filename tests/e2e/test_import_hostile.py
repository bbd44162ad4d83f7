"""Input that is past a limit, of a newer format, oddly named, or after the reader's files."""

import gzip
import os
import random
import shutil
import struct
from pathlib import Path

import pytest

import hpc_writer as hpc
from harness import capped, info, need, own_costs, program, refusal, run
from test_import_experiment import EARLY, FOOTER, HEADER, XML
from test_import_folded import zstd
from test_import_perf import SCRIPT

MIB, DEEPEST, TIME = 2**20, 250000, "CPUTIME (sec)"


def xml(inside):
    return (HEADER + inside + FOOTER).encode()


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(count))


def scattered(pattern, count=100):
    """With enough noise that it packs less than a thousandfold."""
    generator = random.Random(1)
    return "".join(pattern.format(generator.getrandbits(500)) for _ in range(count)).encode()


TEXTS = {  # what makes the file, and what the message says
    "gzip bomb": (lambda: gzip.compress(b"\n" * 8 * MIB) * 200, "over 1000 times"),
    "zstd bomb": (lambda: zstd(b"main;solve 1\n" * MIB) * 1000, "over 5000 times"),
    "bomb of contexts": (lambda: zstd(scattered("{}" + ";a" * 10000 + " 1\n")) * 100, "over 20"),
    "bomb of samples": (lambda: zstd(scattered("a {} 1.5: x:\n" + "a 1 1.5:\n" * 5000, 200)) * 100,
                        "over 20"),
    "bomb of elements": (lambda: zstd(HEADER.encode()) + zstd(
        scattered('<S l="{}"/>' + "<S/>" * 10000)) * 100, "over 20"),
    "zstd window": (lambda: b"\x28\xb5\x2f\xfd\x00\xa8\x09\x00\x00a", "too much memory"),
    "long line": (lambda: b"a" * 17 * MIB, "longer than 16 MiB"),
    "deep folded": (lambda: b"a;" * DEEPEST + b"a 1\n", "more than 250000 frames"),
    "deep perf": (lambda: b"a 1 1.5: x:\n" + b"\t1 f (/a)\n" * (DEEPEST + 1), "250000 frames"),
    "events": (lambda: numbered("a 1 1.5: e{}:\n", 4097).encode(), "more than 4096 events"),
    "long event": (lambda: b"a 1 1.5: " + b"e" * 1001 + b":\n", "longer than 1000 bytes"),
    "deep XML": (lambda: xml("<C>" * DEEPEST), "nested more than 250000"),
    "deep and unread": (lambda: xml("<x>" * DEEPEST), "nested more than 250000"),
    "long element": (lambda: xml(f'<PF n="{"a" * 5 * MIB}"/>'), "longer than 4 MiB"),
    "attributes": (lambda: xml(f"<C{numbered(' a{}=%s' % repr(''), 200000)}/>"), "256 attributes"),
    "default attributes": (lambda: XML.replace("<!ELEMENT M EMPTY>", numbered(
        '<!ATTLIST M a{} CDATA "">', 2000)).encode(), "256 attributes"),
    "kinds of element": (lambda: xml(numbered("<e{}/>", 500000)), "10000 kinds"),
    "long DTD": (lambda: XML.replace("(1|0)", f"({numbered('a{}|', 200000)}0)").encode(), "64 KiB"),
    "namespace": (lambda: xml('<C xmlns:a="b"/>'), "namespace"),
    "entities": (lambda: XML.replace("<!ELEMENT M EMPTY>", '<!ENTITY e0 "ha">' + "".join(
        f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))).replace(
            'n="app"', 'n="&e9;"').encode(), "entity"),
    "metrics": (lambda: XML.replace("<MetricTable>", "<MetricTable>" + numbered(
        '<Metric n="{}"/>', 4097)).encode(), "more than 4096 metrics"),
    "long metric": (lambda: XML.replace("GKER", "a" * 1001).encode(), "longer than 1000 bytes"),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_past_a_limit_is_refused_at_once(kind):
    make, cause = TEXTS[kind]
    Path("given").write_bytes(make())
    message = refusal("given", **capped())
    assert message.startswith("db: given: ") and cause in message


def test_real_text_that_packs_very_well_is_read():
    stack = "".join(f"\t{n:x} solver::level_{n}<{'double, ' * 20}int>::apply (/bin/app)\n"
                    for n in range(100))
    text = "".join(f"app 7 {1 + n / 1000:.6f}: 1000 cpu-clock:\n{stack}\n" for n in range(1000))
    Path("given").write_bytes(zstd(text.encode()))
    assert len(text) / os.path.getsize("given") > 1000 and info("given")["samples"] == 1000


def test_a_stack_at_the_limit_is_read():
    Path("stacks").write_text("a;" * (DEEPEST - 1) + "a 1\n")
    assert info("stacks")["contexts"] == DEEPEST + 1


def small_database(name="main", metric=TIME, file="/src/a.c", folder="given"):
    main = hpc.call(name, file=file)
    return main, hpc.write_database(
        folder, [hpc.entry(main)], [hpc.Thread({"THREAD": 0}, {(main, metric): 2})],
        {metric: ["execution"]}, copied=[file])


def test_a_binary_database_past_a_limit_is_refused_at_once():
    small_database(name="a" * 4 * MIB)
    assert "does not end within 4 MiB" in refusal("given", **capped())
    small_database(metric="a" * 1001)
    assert "longer than 1000 bytes" in refusal("given", **capped())
    main, files = small_database()
    meta, footer = files["meta.db"][:-8], files["meta.db"][-8:]
    struct.pack_into("<QQ", meta, files["meta.db"].marks[main], 32, len(meta))
    for number in range(DEEPEST):
        meta += struct.pack("<QQIBBBBQ", 32, len(meta) + 32, 100 + number, 0, 0, hpc.LINE, 0, 0)
    Path("given/meta.db").write_bytes(meta + bytes(32) + footer)
    assert "nested more than 250000" in refusal("given", **capped())
    for name, mark in ("meta.db", "section 7"), ("profile.db", "section 0"):
        file = small_database()[1][name]
        struct.pack_into("<I", file, file.marks[mark][0] + 8, 2**32 - 1)
        Path("given", name).write_bytes(file)
        assert "4294967295" in refusal("given", **capped())


def test_metrics_whose_names_clash_are_never_added_up():
    metrics = "".join(f'<Metric i="{i}" n="{name}"/>' for i, name in enumerate(["a", "a", "a #2"]))
    Path("given").write_text(EARLY.replace('<Metric i="0" n="PAPI_TOT_CYC"/>', metrics).replace(
        '<M n="0" v="4"/>', '<M n="1" v="4"/><M n="2" v="5"/>'))
    assert sorted(metric["total"] for metric in info("given")["metrics"]) == [3, 4, 5]


def varints(*numbers):
    out = bytearray()
    for number in numbers:
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out.append(number)
    return bytes(out)


def define(kind, numbers, *texts):
    fields = varints(*numbers) + b"".join(text.encode() + b"\0" for text in texts)
    return varints(kind, len(fields)) + fields


def extent(kind, contents, size=None):
    size = size or -(-(32 + len(contents)) // 4096) * 4096
    return (struct.pack("<4s5IQ", b"text", kind, 1, size, len(contents), 0, 0) + contents).ljust(
        min(size, 16 * MIB), b"\0")


METRIC, THREAD = define(1, [0, 0, 0], "ticks", "", ""), define(4, [0, 1, 0])
NODE = define(3, [0, 1, 0])


def write_log(definitions=METRIC + THREAD + NODE, more=b"", has_calls=0):
    """Of a process that has not ended, with 7 ticks at its first node."""
    header = bytearray(4096)
    struct.pack_into("<8sIIQQIIi", header, 0, b"tviewlog", 1, 0, 10**18, 1, 1, 0, -1)
    struct.pack_into("<Q", header, 112, 1)
    struct.pack_into("<I", header, 2680, has_calls)
    log = Path("run/main/a.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(header + extent(1, definitions) +
                    extent(3, struct.pack("<4I2Q", 0, 1, 0, 0, 7, 1)) + more)
    return log


def built_notes(**options):
    run("db", "build", "-j1", "run", **options)
    run("db", "check")
    assert info()["metrics"][0]["total"] == 7
    return " ".join(info()["notes"])


@pytest.mark.parametrize("more", [
    lambda: extent(1, b"", size=2**32 - 4096)[:4096],
    lambda: extent(1, define(7, [2**40], "name")),
    lambda: extent(1, define(2, [2**40], "id", "path")),
    lambda: extent(1, define(6, [0, 2**40])),
    lambda: extent(1, define(1, [0, 0, 0], "another", "", "")),
    lambda: extent(1, b"".join(define(3, [n, 1, 0]) for n in range(1, 100001))),
], ids=["extent", "name", "module", "fields", "second meaning", "depth"])
def test_in_a_log_what_is_past_a_limit_is_damage_and_the_rest_is_kept(more):
    write_log(more=more())
    assert "a.log is damaged" in built_notes(**capped())


def test_sizes_that_the_files_of_a_run_only_claim_cost_nothing():
    log = write_log()
    Path("run/main/stacks").write_bytes(struct.pack("<QQ", 0, 2**28 - 1))
    assert "damaged" not in built_notes(**capped())
    Path("run/main/monitor").touch()
    for path in (log, "run/main/monitor"):
        os.truncate(path, 2**36)
    notes = built_notes(timeout=30)
    assert "a.log is damaged" in notes and "monitor is damaged" in notes


@pytest.mark.parametrize("definitions,lacking", [(METRIC, "thread"), (THREAD, "metric")])
def test_a_log_that_counted_calls_but_defines_nothing_is_refused(definitions, lacking):
    write_log(definitions, has_calls=1)
    assert f"define no {lacking}" in refusal("run")


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
@pytest.mark.parametrize("name,magic,noun",
                         [("b.log", b"tviewlog", "log"), ("launch", b"tviewrun", "launch")])
def test_a_newer_format_is_refused_by_name_and_number(name, magic, noun, jobs):
    log = write_log()
    Path("run/main", name).write_bytes(magic + struct.pack("<I", 57))
    assert f"run/main/{name}: has {noun} format 57, but" in refusal(jobs, "run")
    log.unlink()
    assert f"run/main/{name}: has {noun} format 57, but" in refusal(jobs, "run")


def copied_sources():
    run("db", "export", "hpctoolkit", "-o", "again")
    return {path.read_text() for path in Path("again/src").rglob("*") if path.is_file()}


def test_a_run_gets_only_source_code_copied(tmp_path):
    names = ["id_key", "secrets.txt", "link.c", "include/../id_key", "include/vector", "good.F90"]
    Path("include").mkdir()
    Path("link.c").symlink_to("id_key")
    for name in names:
        Path(name).write_text("code" + name if name in names[-2:] else "secret")
    Path("app.c").write_text("".join(
        f'#line 1 "{tmp_path}/{name}"\nint f{number}(void) {{ return {number}; }}\n'
        for number, name in enumerate(names)))
    need("gcc", "nm")
    run("gcc", "-g", "-shared", "-nostdlib", "-Wl,--build-id=0xabcd", "app.c", "-o", "app")
    addresses = [int(line.split()[0], 16) for line in run("nm", "app").stdout.splitlines()
                 if " T f" in line]
    write_log(METRIC + THREAD + define(2, [2], "abcd", "gone") +
              b"".join(define(3, [0, 2, address]) for address in addresses))
    os.rename("app", "run/abcd.elf")
    assert "secrets.txt was not copied" in built_notes()
    assert copied_sources() == {"codeinclude/vector", "codegood.F90"}


@pytest.mark.parametrize("name", [".ssh/id_key", "beside.c", "src/../beside.c", "src/id_key"])
def test_a_lone_experiment_gets_nothing_of_the_folder_that_it_lies_in(name):
    for path in map(Path, [".ssh/id_key", "beside.c", "src/id_key"]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("secret")
    Path("experiment.xml").write_text(XML.replace("./src/a.c", name))
    run("db", "build", "experiment.xml")
    assert copied_sources() == set()


def test_the_folder_of_copies_cannot_be_a_link_that_leads_out():
    small_database(file="src/mine.c")
    Path("mine.c").write_text("secret")
    Path("given/src").symlink_to("..")
    run("db", "build", "given")
    assert copied_sources() == set()


@pytest.mark.parametrize("name", ["-a b,'c\" d:é$(touch hit)", "far:日本"])
def test_any_path_can_be_an_input(name):
    inner = Path(name, name)
    small_database(file=f"src/{name}.c", folder=name)
    Path(name, "src").mkdir()
    Path(name, "src", f"{name}.c").write_text("code")
    run("db", "build", "--", name)
    assert copied_sources() == {"code"}
    for text, metric in (XML, "CPUTIME (usec):Sum"), (SCRIPT, "page-faults"), ("a 1", "samples"):
        inner.write_text(text)
        Path("plain").write_text(text)
        assert own_costs(metric, "--", inner) == own_costs(metric, "plain")
    shutil.rmtree(name)
    os.mkdir(name)
    shutil.copy(program("phases.c"), inner)
    run("measure", "-o", name, "--", f"./{inner}", "first:0.02")
    assert any("first" in path for path in own_costs("cpu time", "--", name))
    assert not Path("hit").exists()
