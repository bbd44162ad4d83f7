"""However the debug information is stored, the outline is the same; what is missing is named."""

import random
import shutil
import struct
from pathlib import Path

import pytest

from harness import PROGRAMS, need, program, run
from struct_helpers import LIBRARY, outline

SOURCES = [PROGRAMS / name for name in ("struct_nests.cpp", "struct_more.cpp")]


def build(compiler, name, *flags):
    """Split units are compiled here, where the test may move their files."""
    if "-gsplit-dwarf" in flags:
        run(compiler, "-O2", "-g", "-fPIC", "-c", *flags, *SOURCES)
        objects = [f"{source.stem}.o" for source in SOURCES]
    else:
        objects = [program(source.name, "-fPIC", "-c", "-w", *flags, compiler=compiler)
                   for source in SOURCES]
    run(compiler, "-shared", *objects, "-o", name)


def described(binary, *words, **options):
    """The structure file less its heading, and the warnings."""
    result = run("struct", "-o-", *words, binary, **options)
    lines = result.stdout.splitlines()[2:]
    return [x for x in lines if "<warning" not in x], result.stderr.partition("warning: ")[2]


def count(kind, binary):
    return sum(scope["kind"] == kind for scope in outline(binary))


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_split_dwarf(compiler, version):
    need("llvm-dwp", "dwp")
    build(compiler, "app", version)
    expected, _ = described("app")
    assert count("inline", "app") > 100
    build(compiler, "app", version, "-gsplit-dwarf")
    assert described("app") == (expected, "")

    Path("moved").mkdir()
    parts = sorted(Path().glob("*.dwo"))
    for path in (*parts, Path("app")):
        path.rename("moved" / path)
    assert described("moved/app", "--no-cache") == (expected, "")

    # dwp knows only DWARF 4, and llvm-dwp 14 never ends on GCC's DWARF 5.
    packer = "dwp" if version == "-gdwarf-4" else "llvm-dwp"
    if (compiler, version) != ("g++", "-gdwarf-5"):
        run(packer, *("moved" / part for part in parts), "-o", "app.dwp", timeout=20)
        shutil.copy("moved/app", "app")
        assert described("app", "--no-cache") == (expected, "")


def test_a_missing_or_stale_dwo_file_costs_only_its_inlined_calls():
    build("g++", "app", "-gsplit-dwarf")
    inlines, loops = count("inline", "app"), count("loop", "app")
    Path("struct_nests.dwo").rename("kept")
    for _ in ("missing", "stale"):
        _, warning = described("app")
        assert "1 compilation unit:" in warning and "struct_nests.dwo is missing or from" in warning
        assert 0 < count("inline", "app") < inlines and count("loop", "app") >= loops / 2
        assert all(s["line"] != "0" for s in outline("app") if s["kind"] == "loop")
        run("g++", "-O0", "-g", "-gsplit-dwarf", "-c", PROGRAMS / "struct_nests.cpp")
    Path("kept").rename("struct_nests.dwo")
    assert described("app")[1] == "", "the cache has not kept the incomplete result"


@pytest.mark.parametrize("options", [(), ("-r",), ("--dwarf-5",)], ids=str)
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_dwz(version, options):
    need("dwz")
    build("g++", "app", version)
    shutil.copy("app", "other")
    expected = outline("app")
    run("dwz", "-m", Path("common.debug").absolute(), *options, "app", "other")
    assert Path("common.debug").stat().st_size > 10_000
    assert outline("app") == expected
    Path("common.debug").rename("away")
    assert "common.debug is missing" in described("app")[1]
    assert count("loop", "app") > 10


def test_dwz_within_one_file():
    need("dwz")
    build("g++", "app", "-gdwarf-5")
    expected = outline("app")
    run("dwz", "app")
    assert "DW_TAG_partial_unit" in run("readelf", "-wi", "--dwarf-depth=1", "app").stdout
    assert outline("app") == expected


@pytest.mark.parametrize("compiler, flag", [
    ("g++", "-fdebug-types-section"), ("g++", "-gdwarf-3"), ("g++", "-gz"),
    ("clang++", "-gdwarf-2"), ("clang++", "-gdwarf-3"), ("clang++", "-gdwarf64"),
])
def test_other_forms_give_the_same_tree(compiler, flag):
    def tree(binary):
        return [(s["depth"], s["kind"], s["file"], s["call_line"], s["address"])
                for s in outline(binary) if s["kind"] == "loop" or s["depth"] == "0"]

    build(compiler, "plain", "-gdwarf-5")
    build(compiler, "app", flag)
    assert described("app")[1] == "" and tree("app") == tree("plain")


def test_a_debug_file_by_build_id():
    binary = program("struct_nests.c", *LIBRARY, "-Wl,--build-id=0xabcdef01")
    Path("root/.build-id/ab").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary, "root/.build-id/ab/cdef01.debug")
    run("objcopy", "--strip-all", binary, binary.name)
    found = described(binary.name, env={"TVIEW_DEBUG_PATH": "/none::root"})
    assert found == described(binary) != described(binary.name)


def test_the_debug_file_of_another_build_is_named():
    run("objcopy", "--only-keep-debug", program("struct_nests.c", *LIBRARY, "-O0"), "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug",
        program("struct_nests.c", *LIBRARY), "app")
    assert "app.debug belongs to another build" in described("app")[1]


def loop_lines(binary):
    return {(Path(s["file"]).name, s["line"]) for s in outline(binary) if s["kind"] == "loop"}


@pytest.mark.parametrize("flags", [("-gdwarf-5",), ("-gdwarf-4",), ("-gdwarf-2", "-gstrict-dwarf")])
def test_line_tables_alone(flags):
    binary = program("struct_vectors.c", *LIBRARY, "-ffunction-sections", *flags)
    run("objcopy", "-R", ".debug_info", "-R", ".debug_abbrev", binary, "app")
    assert loop_lines("app") == loop_lines(binary) and len(loop_lines("app")) > 10
    assert ("", "0") not in loop_lines("app")


def three_units():
    """Returns the contents of .debug_info, and the bounds of its middle unit."""
    others = (PROGRAMS / "struct_nests.c", PROGRAMS / "struct_vectors.c")
    shutil.copy(program("struct_names.c", *LIBRARY, "-w", *others), "whole")
    run("objcopy", "--dump-section", ".debug_info=info", "whole")
    info = Path("info").read_bytes()
    start = 4 + struct.unpack_from("<I", info)[0]
    return info, start, start + 4 + struct.unpack_from("<I", info, start)[0]


def with_info(info):
    Path("info").write_bytes(info)
    run("objcopy", "--update-section", ".debug_info=info", "whole", "app")


def outside_the_middle_unit(binary):
    scopes, is_kept = [], False
    for scope in outline(binary):
        if scope["kind"] == "function":
            is_kept = scope["file"].endswith(("struct_names.c", "struct_vectors.c"))
        scopes += [{**scope, "module": ""}] * is_kept
    return scopes


@pytest.mark.parametrize("offset, damage", [
    (0, b"\xf0\xff\xff\x7f"), (0, b"\x10\0\0\0"), (0, b"\0\0\0\0"), (4, b"\x63"), (7, b"\x03"),
    (8, b"\xff\xff\xff\x0f"), (12, b"\xff\xff\x7f"), (0, bytes(200)), (60, b"\xfe" * 2000),
], ids=lambda value: value[:4].hex() if isinstance(value, bytes) else value)
def test_damage_to_a_unit_spares_its_neighbours_and_its_lines(offset, damage):
    info, start, _ = three_units()
    with_info(info[:start + offset] + damage + info[start + offset + len(damage):])
    assert "compilation unit" in described("app")[1]
    assert outside_the_middle_unit("app") == outside_the_middle_unit("whole")
    assert loop_lines("app") >= {("struct_nests.c", "20"), ("struct_nests.c", "21")}


def test_an_intact_unit_between_two_damaged_ones():
    info, _, end = three_units()
    with_info(info[:4] + b"\x63" + info[5:end + 4] + b"\x63" + info[end + 5:])
    assert "2 compilation units" in described("app")[1]
    assert {"weigh", "mix"} <= {s["name"] for s in outline("app") if s["kind"] == "inline"}


@pytest.mark.parametrize("victim", ["struct_nests.dwo", "app.dwp", "common.debug"])
def test_damaged_companions_end_in_a_result(victim):
    need("dwp", "dwz")
    flags = ("-gdwarf-4",) if victim == "common.debug" else ("-gdwarf-4", "-gsplit-dwarf")
    run("g++", "-O2", "-g", "-fPIC", "-c", *flags, SOURCES[0])
    run("g++", "-shared", "struct_nests.o", "-o", "app")
    if victim == "app.dwp":
        run("dwp", "struct_nests.dwo", "-o", victim)
    elif victim == "common.debug":
        run("dwz", "-m", victim, "app", shutil.copy("app", "other"))
    intact, generator = Path(victim).read_bytes(), random.Random(victim)
    for _ in range(20):
        damaged = bytearray(intact)
        for _ in range(generator.choice((3, 30, 300))):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        Path(victim).write_bytes(damaged)
        assert count("loop", "app") > 3


def test_random_damage_to_a_unit_spares_its_neighbours():
    info, start, end = three_units()
    expected, generator = outside_the_middle_unit("whole"), random.Random(7)
    assert len(expected) > 25
    for _ in range(30):
        damaged = bytearray(info)
        for _ in range(generator.choice((1, 5, 50))):
            damaged[generator.randrange(start, end)] = generator.randrange(256)
        with_info(damaged)
        found = outside_the_middle_unit("app")
        assert [scope for scope in expected if scope not in found] == []


def test_a_section_that_cannot_be_decompressed():
    image = bytearray(program("struct_nests.c", *LIBRARY, "-gz").read_bytes())
    Path("app").write_bytes(image)
    (line,) = [x for x in run("readelf", "-SW", "app").stdout.splitlines() if " .debug_info" in x]
    offset = int(line.split("PROGBITS")[1].split()[1], 16)
    image[offset + 40:offset + 60] = bytes(20)
    Path("app").write_bytes(image)
    assert "cannot be decompressed" in described("app")[1]
    assert ("struct_nests.c", "21") in loop_lines("app")
