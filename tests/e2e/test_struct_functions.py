"""Where functions start and what they are called, with and without symbols."""

import ctypes
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, marked_line, program, run, unavailable
from struct_helpers import LIBRARY, functions, outline, symbols, system_library

NAMES = "struct_names.c"


def names(binary):
    return [function["name"] for function in functions(binary)]


def stripped(binary, *options):
    run("objcopy", "--strip-all", *options, binary, "app")
    return Path("app")


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_aliases_clones_and_stubs(debug):
    binary = program(NAMES, debug)
    assert "cloned.constprop.0" in symbols(binary)
    found = names(binary)
    assert {"main", "greet", "cloned", "first_local", "rand@plt", "printf@plt"} <= set(found)
    assert not [name for name in found if "greet" in name and name != "greet"]


@pytest.mark.parametrize("flags", [("-fcf-protection", "-Wl,-z,ibtplt"), ("-no-pie", "-Wl,-znow")])
def test_stubs_are_where_objdump_has_them(flags):
    binary = program(NAMES, *flags)
    labels = [line.split() for line in run("objdump", "-d", binary).stdout.splitlines()]
    stubs = {(w[1][1:-2], int(w[0], 16)) for w in labels if w and w[-1].endswith("@plt>:")}
    assert stubs
    assert stubs == {
        (f["name"], int(f["address"], 16)) for f in functions(binary) if "@plt" in f["name"]
    }


def test_inlined_and_out_of_line_copies_are_alike():
    copies = [s for s in outline(program(NAMES)) if s["name"] == "both_ways"]
    assert sorted(copy["kind"] for copy in copies) == ["function", "inline"]
    place = (str(PROGRAMS / NAMES), str(marked_line(NAMES, "both ways")))
    assert {(copy["file"], copy["line"]) for copy in copies} == {place}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_cold_parts_belong_to_their_function(debug):
    binary = program("struct_nests.c", *LIBRARY, debug)
    cold = symbols(binary)["with_cold_part.cold"]
    assert names(binary).count("with_cold_part") == 1
    assert cold not in [int(function["address"], 16) for function in functions(binary)]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_demangled_names(compiler):
    binary = program("struct_nests.cpp", *LIBRARY, "-O2", compiler=compiler)
    found = {(scope["kind"], scope["name"]) for scope in outline(binary)}
    assert ("function", "physics::Grid::sum(int, int) const") in found
    assert ("inline", "physics::Grid::sum_row(long) const") in found
    assert ("function", "use(long)@plt") in found
    assert [n for kind, n in found if n.startswith("lambdas") and "::operator()" in n]
    assert not [name for _, name in found if name.startswith("_Z")]
    assert all(scope["line"] != "0" for scope in outline(binary) if scope["kind"] == "inline")


@pytest.mark.parametrize(
    "compiler, flag", [("g++", "-O2"), ("g++", "-O0"), ("g++", "-flto"), ("clang++", "-O2")]
)
def test_each_inlined_lambda_is_a_function(compiler, flag):
    source = PROGRAMS / "struct_lambdas.cpp"
    scopes = outline(program(source.name, *LIBRARY, flag, compiler=compiler))
    found = {
        (s["name"], s["file"], int(s["line"]))
        for s in scopes
        if "operator()" in s["name"] and not s["name"].startswith("call<")
    }
    assert sorted(line for _, _, line in found) == [14, 14, 15, 15, 16, 18, 20]
    assert {file for _, file, _ in found} == {str(source)}
    assert len({name for name, _, _ in found}) == len(found)


def test_fortran_modules_without_debug_information():
    assert "solver::relax" in names(program("struct_nests.f90", *LIBRARY, "-g0"))


@pytest.mark.parametrize("flags", [(), ("-fno-asynchronous-unwind-tables",)])
def test_unnamed_functions_stay_apart(flags):
    binary = program(NAMES, "-rdynamic", *flags)
    addresses = symbols(binary)
    found = {int(f["address"], 16): f["name"] for f in functions(stripped(binary))}
    assert found[addresses["main"]] == "main"
    for name in ("first_local", "second_local", "cloned.constprop.0", "both_ways"):
        assert found[addresses[name]] == f"app+{addresses[name]:#x}"


def test_bounds_and_names_from_dwarf_alone():
    binary = program(NAMES, "-fno-asynchronous-unwind-tables")
    found = names(stripped(binary, "--keep-section=.debug_*"))
    assert {"main", "first_local", "second_local", "cloned"} <= set(found)


def test_no_section_headers():
    binary = program(NAMES)
    image = bytearray(binary.read_bytes())
    image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)
    Path("app").write_bytes(image)
    assert f"app+{symbols(binary)['second_local']:#x}" in names("app")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link(build_id, folder):
    binary = program(NAMES, f"-Wl,--build-id={build_id}")
    Path(folder).mkdir(exist_ok=True)
    debug = f"{folder}/app.debug"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug)
    app = stripped(binary, f"--add-gnu-debuglink={debug}")
    assert [{**s, "module": ""} for s in outline(app)] == [
        {**s, "module": ""} for s in outline(binary)
    ]
    run("objcopy", "--only-keep-debug", program(NAMES, "-O0"), debug)
    assert not any(scope["file"] for scope in outline(app)), "it is another build's debug file"


def test_zstd_compressed_sections():
    binary = program(NAMES)
    result = run("objcopy", "--compress-debug-sections=zstd", binary, binary.name, status=None)
    if result.returncode:
        unavailable("objcopy cannot compress with zstd")
    assert outline(binary.name) == outline(binary)


def test_public_names_in_libc():
    found = names(system_library("libc.so.6"))
    assert {"read", "write", "malloc", "free", "fopen", "pthread_mutex_lock"} <= set(found)
    assert not {"__libc_read", "__GI___libc_read", "__read", "cfree"} & set(found)


def test_vdso():
    (line,) = [x for x in Path("/proc/self/maps").read_text().splitlines() if "[vdso]" in x]
    start, end = (int(address, 16) for address in line.split()[0].split("-"))
    Path("vdso").write_bytes(ctypes.string_at(start, end - start))
    assert "clock_gettime" in names("vdso")


def test_another_architecture_has_all_but_loops():
    image = bytearray(program("struct_nests.c", *LIBRARY).read_bytes())
    image[18:20] = (183).to_bytes(2, "little")  # EM_AARCH64
    Path("app").write_bytes(image)
    assert {scope["kind"] for scope in outline("app")} == {"function", "inline"}
    assert "loops are missing" in run("struct", "app").stderr


def test_split_dwarf_keeps_lines_and_says_what_is_missing():
    binary = program("struct_nests.c", *LIBRARY, "-gsplit-dwarf")
    assert "-gsplit-dwarf" in run("struct", binary).stderr
    assert all(s["line"] != "0" for s in outline(binary) if s["kind"] == "loop")


def test_a_damaged_unit_costs_only_itself():
    shutil.copy(program(NAMES, *LIBRARY, "-w", PROGRAMS / "struct_nests.c"), "app")
    run("objcopy", "--dump-section", ".debug_line=lines", "app")
    lines = Path("lines").read_bytes()
    Path("lines").write_bytes(lines[:4] + b"\x63" + lines[5:])  # the first table's version
    run("objcopy", "--update-section", ".debug_line=lines", "app")
    assert "1 compilation unit cannot be read" in run("struct", "app").stderr
    files = {function["name"]: function["file"] for function in functions("app")}
    assert (files["main"], files["triple"]) == ("", str(PROGRAMS / "struct_nests.c"))
