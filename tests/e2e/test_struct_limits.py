"""Input past the limits of docs/structure.md costs little time and memory, and odd paths work."""

import os
import resource
import shutil
import struct
import zlib
from pathlib import Path
from string import ascii_uppercase, digits
from xml.etree import ElementTree

import pytest

import harness
from harness import PROGRAMS, need, program, rows, run
from struct_helpers import LIBRARY, build_id, outline

MIB = 1 << 20
SECTION = struct.Struct("<IIQQQQIIQQ")
SEGMENT = struct.Struct("<IIQQQQQQ")


def capped(*command, memory=256 * MIB, **options):
    return run(*command, **harness.capped(memory), **options)


def analysed(binary, **options):
    return capped("struct", "--no-cache", "-j1", "--format=csv", binary, **options)


def tiny(*flags):
    return program("struct_tiny.c", *LIBRARY, *flags)


def assemble(text):
    Path("app.s").write_text(text)
    run("gcc", "-shared", "-nostdlib", "app.s", "-o", "app")


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A run, and the id of its program."""
    need("measure")
    folder, shell = tmp_path_factory.mktemp("run"), shutil.which("sh")
    run("measure", "-q", "-o", folder, shell, "-c",
        "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done")
    return folder, build_id(shell)


LAUGHS = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))
FUNCTION = "ROOT<function name='f' address='1'>"
STRUCTURES = {
    "entities": (f"<!DOCTYPE structure [<!ENTITY e0 'ha'>{LAUGHS}]>ROOT<warning text='&e12;'/>",
                 "has a document type"),
    "outer entity": ("<!DOCTYPE structure [<!ENTITY % e SYSTEM 'pipe'> %e;]>ROOT", "document type"),
    "depth": (FUNCTION + "<loop address='1'>" * 100_000, "more than 250 deep"),
    "tag": ("ROOT<warning text='" + "a" * MIB + "'/>", "longer than 128 KiB"),
    "comments": ("<!---->" * (MIB // 8) + "ROOT", "longer than 128 KiB"),
    "attributes": ("ROOT<warning " + " ".join(f"a{n}=''" for n in range(5000)) + "/>",
                   "more than 64 attributes"),
    "size": ("ROOT", "larger than 16 GiB"),
    "version": ("<structure version='2'><new/>", "structure file of format version 2, but"),
}


@pytest.mark.parametrize("case", STRUCTURES)
def test_a_structure_file_past_a_limit_is_named_and_left_out(measured, case):
    (folder, identity), (text, cause) = measured, STRUCTURES[case]
    os.mkfifo("pipe")  # reading it would never end
    Path("odd.struct").write_text(text.replace("ROOT", f"<structure version='1' id='{identity}'>"))
    if case == "size":
        os.truncate("odd.struct", 17 << 30)
    message = capped("db", "build", "-j1", folder, memory=512 * MIB, timeout=60).stderr
    Path("odd.struct").unlink()
    assert "ignoring ./odd.struct: " in message and cause in message


def with_more_headers(image, is_segment, header, count):
    """Moves a table of headers to the end of the file, where `header` joins it `count` times."""
    place, counter = (32, 56) if is_segment else (40, 60)
    (start,) = struct.unpack_from("<Q", image, place)
    (known,) = struct.unpack_from("<H", image, counter)
    image = bytearray(image + bytes(-len(image) % 8))
    struct.pack_into("<Q", image, place, len(image))
    struct.pack_into("<H", image, counter, known + count)
    return image + image[start:start + known * len(header)] + header * count


def test_a_binary_past_a_limit_is_refused():
    image = tiny().read_bytes()
    symbols = SECTION.pack(0, 2, 0, 0, 0, MIB, 0, 0, 8, 24)
    huge = with_more_headers(image, True, SEGMENT.pack(1, 5, 0, 1 << 40, 0, 4 << 30, 4 << 30, 1), 1)
    cases = {
        "limit is 256": with_more_headers(image, True, SEGMENT.pack(0, *[0] * 7), 60_000),
        "overlap": with_more_headers(image, False, symbols, 60_000),
        "limit of 3 GiB": with_more_headers(
            huge, False, SECTION.pack(0, 1, 6, 1 << 40, 0, 4 << 30, 0, 0, 1, 0), 1),
    }
    for cause, contents in cases.items():
        Path("app").write_bytes(contents)
        mapped = (4 << 30) * ("GiB" in cause)
        os.truncate("app", max(mapped, len(contents)))
        message = analysed("app", status=1, memory=256 * MIB + 2 * mapped).stderr
        Path("app").unlink()
        assert message.startswith("struct: app: ") and cause in message


def zstd_zeros(size):
    """A frame of blocks that each repeat one byte 128 Ki times."""
    block = (128 << 13 | 2).to_bytes(3, "little") + b"\0"
    return b"\x28\xb5\x2f\xfd\0\x38" + block * (size >> 17) + b"\1\0\0"


@pytest.mark.parametrize("kind, size", [("zlib", 32 * MIB), ("zstd", 3 << 30)])
def test_a_compressed_section_that_would_fill_the_memory(kind, size):
    packed = zlib.compress(bytes(size)) if kind == "zlib" else zstd_zeros(size)
    header = struct.pack("<IIQQ", 1 if kind == "zlib" else 2, 0, size, 1)
    image = bytearray(tiny("-gz").read_bytes())
    (line,) = [x for x in run("readelf", "-SW", tiny("-gz")).stdout.splitlines() if "_info " in x]
    at = struct.unpack_from("<Q", image, 40)[0] + SECTION.size * int(line[3:5])
    struct.pack_into("<QQ", image, at + 24, len(image), len(header + packed))
    Path("app").write_bytes(image + header + packed)
    result = analysed("app")
    assert "over 64 times the size of its file" in result.stderr
    assert any(row["kind"] == "loop" and row["line"] != "0" for row in rows(result.stdout))


def test_a_short_symbol_with_an_endless_name():
    symbol = "_Z1f1AIiE" + "".join(f"S_IS{n}_S{n}_E" for n in digits + ascii_uppercase)
    assemble(f".globl {symbol}\n{symbol}: ret\n")
    (row,) = rows(analysed("app").stdout)
    assert row["name"].startswith("f(A<int>, A<A<int>, A<int> >, ") and len(row["name"]) == 16384


@pytest.mark.parametrize("symbol", [
    "_Z1fDp1BI1AIiE" + "".join(f"S0_IS{n}_S{n}_E" for n in digits[1:] + ascii_uppercase) + "E",
    "_RNvMC1aFGzzzzzzzzz_Eu1f", "_RNvMINvC1a1bFGzzzzzzzzz_EuEu1f"],
    ids=["pack", "binder", "skipped"])
def test_a_symbol_that_would_keep_the_demangler_busy_stays_as_it_is(symbol):
    if b"__tsan_init" in (harness.BUILD / "bin/struct").read_bytes():
        pytest.skip("ThreadSanitizer holds the timer's signal back")
    assemble(f".globl {symbol}, _Z1gIJiEEvDpT_\n{symbol}: ret\n_Z1gIJiEEvDpT_: ret\n")
    assert [row["name"] for row in rows(analysed("app").stdout)] == [symbol, "g<int>(int)"]


def name_on_a_small_stack(symbol):
    assemble(f".globl {symbol}\n{symbol}: ret\n")
    small = harness.capped(MIB, resource.RLIMIT_STACK)
    (row,) = rows(run("struct", "--no-cache", "--format=csv", "app", **small).stdout)
    return row["name"]


@pytest.mark.parametrize("count", [45, 600])
def test_a_long_symbol_is_demangled(count):
    types = [f"SomeExpressionNode{n:04}" for n in range(count)]
    symbol = "_Z6kernelI" + "".join(f"22{name}" for name in types) + "Evl"
    assert name_on_a_small_stack(symbol) == f"kernel<{', '.join(types)}>(long)"


@pytest.mark.parametrize("symbol", [
    "_Z1f" + "P" * 16379 + "i", "_Z1f" + "F" * 16380, "_Z1fI" + "J" * 16379, "_Z" + "Z" * 16382,
    "_Z1fDT" + "ng" * 8189, "_Z1f" + "1AI" * 5460, "_Z1fIiEv" + f"1AI{'1BIRT_E' * 40}E" * 57],
    ids=lambda symbol: f"{symbol[:8]}-{len(symbol)}")
def test_the_deepest_symbols_do_not_overflow_the_stack(symbol):
    assert name_on_a_small_stack(symbol) == symbol


def test_a_symbol_with_many_templates_and_references():
    name = name_on_a_small_stack("_Z1fIiEv" + f"1AI{'1BIRT_E' * 30}E" * 30)
    assert name == "f<int>(" + ", ".join([f"A<{', '.join(['B<int&>'] * 30)} >"] * 30) + ")"


def test_many_jumps_through_one_long_table():
    assemble(""".globl f
        f: lea table(%rip), %rdx
        .rept 3000
        movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax
        .endr
        1: nop
        2: ret
        .size f, . - f
        .section .rodata
        table: .rept 30000
        .long 1b - table, 2b - table
        .endr
        """)
    assert rows(analysed("app").stdout)[0]["name"] == "f"


def test_many_entries_that_share_one_long_range_list():
    assemble(""".globl f
        f: 0: ret
        .section .debug_abbrev
        .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0, 2, 0x2e, 0, 0x55, 0x17, 0, 0, 0
        .section .debug_info
        .long 2f - 1f
        1: .short 4; .long 0; .byte 8, 1; .quad 0b; .byte 1
        .rept 20000
        .byte 2; .long 0
        .endr
        .byte 0
        2: .section .debug_ranges
        .rept 5000
        .quad 0, 1
        .endr
        .quad 0, 0
        """)
    assert "1 compilation unit cannot be read" in analysed("app").stderr


@pytest.mark.parametrize("tag", [0x0b, 0x04], ids=["walked", "skipped"])
def test_an_entry_that_is_its_own_sibling(tag):
    assemble(f""".globl f
        f: 0: ret
        .section .debug_abbrev
        .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0, 2, {tag}, 1, 0, 0, 3, 0x34, 0, 1, 0x13, 0, 0, 0
        .section .debug_info
        3: .long 2f - 1f
        1: .short 4; .long 0; .byte 8, 1; .quad 0b; .byte 1, 2, 2
        4: .byte 3; .long 4b - 3b
        .byte 0, 0, 0
        2:
        """)
    assert "1 compilation unit cannot be read" in analysed("app").stderr


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_paths_with_spaces_commas_quotes_and_other_letters(locale, monkeypatch):
    name = "a b,c\"d'é日&<$x"
    folder = Path(name).absolute()
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("LC_ALL", locale)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    source = Path(shutil.copy(PROGRAMS / "struct_tiny.c", folder / f"{name}.c"))
    run("gcc", "-O2", "-g", "-gsplit-dwarf", "-fPIC", "-c", source, "-o", f"{name}.o")
    run("gcc", "-shared", f"{name}.o", "-o", name)
    run("objcopy", "--only-keep-debug", name, f"{name}.debug")
    run("objcopy", "-g", f"--add-gnu-debuglink={name}.debug", name)

    assert "warning" not in run("struct", name).stderr
    root = ElementTree.parse(f"{name}.struct").getroot()
    assert (root.get("path"), root.get("sources")) == (str(folder / name), "1")
    result = run("struct", "--format=csv", name)
    assert "(cached)" in result.stderr and rows(result.stdout) == outline(name)
    do = source.read_text().splitlines().index("    do") + 1
    assert ("loop", str(source), str(do), name) in {
        (row["kind"], row["file"], row["line"], row["module"]) for row in rows(result.stdout)}
