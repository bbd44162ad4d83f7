"""Where functions start and what they are called, with and without symbols."""

import ctypes
import os
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, marked_line, need, program, run, unavailable
from struct_helpers import LIBRARY, build_id, functions, outline, symbols, system_library
from struct_lines import compare, read_spans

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


@pytest.mark.parametrize("flag", ["-g", "-g0", "-fno-asynchronous-unwind-tables"])
def test_cold_parts_belong_to_their_function(flag):
    binary = program("struct_nests.c", *LIBRARY, flag)
    cold = symbols(binary)["with_cold_part.cold"]
    assert names(binary).count("with_cold_part") == 1
    assert cold not in [int(function["address"], 16) for function in functions(binary)]


def test_stripped_cold_parts_of_a_real_library_join_the_functions_that_their_symbols_name():
    library = system_library("libc.so.6")
    digits = build_id(library)
    debug = Path("/usr/lib/debug/.build-id", digits[:2], digits[2:] + ".debug")
    if not debug.exists():
        unavailable("libc's debug package is not installed")
    lines = [line.split() for line in run("nm", "--defined-only", debug).stdout.splitlines()]
    cold = {int(address, 16) for address, _, name in lines if name.endswith(".cold")}
    # The unwind entry of the signal trampoline starts a byte before it.
    entries = {int(address, 16) for address, kind, name in lines
               if kind in "tTWi" and name != "__restore_rt"} - cold
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", library, "bare")
    bare, named = ({int(f["address"], 16) for f in functions(b)} for b in ("bare", library))
    assert len(cold) > 50 and not cold & named and not cold & bare
    assert (named & entries) - bare == set(), "no function is taken for a cold part"


def test_a_function_that_clang_splits_off_is_not_taken_for_its_neighbours_cold_part():
    binary = program("struct_nests.c", *LIBRARY, "-mllvm", "-hot-cold-split=true", compiler="clang")
    split = {address: name.partition(".")[0] for name, address in symbols(binary).items()
             if ".cold." in name}
    found = {int(f["address"], 16): f["name"] for f in functions(binary)}
    assert split and {address: found.get(address) for address in split} == split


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


def test_a_template_is_another_function_for_each_lambda():
    scopes = outline(program("struct_kernels.cpp", *LIBRARY))
    assert len({s["name"] for s in scopes if s["name"].startswith("each<")}) == 2


def test_a_conditional_tail_call_does_not_make_a_cold_part():
    Path("a.c").write_text("""int use(int);
        __attribute__((cold, noinline)) static int slow(int n);
        int fast(int n) { return n > 5 ? slow(n) : n; }
        static int slow(int n) { while (n > 0) n -= use(n); return n; }""")
    run("clang", "-Os", *LIBRARY, "a.c", "-o", "whole")
    assert f"app+{symbols('whole')['slow']:#x}" in names(stripped("whole"))


def test_many_regions_of_one_function_all_have_its_name():
    Path("a.c").write_text("void use(int);\nvoid host(void) {\n"
                           + "#pragma omp parallel\nuse(1);\n" * 80 + "}\n")
    run("clang", "-g", "-fPIC", "-fopenmp", "-c", "a.c")
    run("gcc", "-shared", "a.o", "-o", "app")
    assert {name for name in names("app") if "OpenMP" in name} == {
        f"host::{{OpenMP region@{line}}}" for line in range(3, 163, 2)}


def test_names_of_rust_and_other_fortran_compilers():
    assert {"core::ptr::drop_in_place", "<&T as core::fmt::Debug>::fmt", "mycrate::foo::bar",
            "solver::smooth", "solver::sweep", "calc_mp_energy_", "__set_MOD_modeA"} <= set(
        names(program("struct_mangled.c", *LIBRARY, "-g0")))


def regions(source, compiler, *flags):
    # Linking without -fopenmp needs no OpenMP library.
    code = program(source, "-c", "-fopenmp", *flags, compiler=compiler)
    link = ("-shared",) if "-fPIC" in flags else ("-no-pie", "-nostartfiles",
                                                  "-Wl,-e0,--unresolved-symbols=ignore-all")
    run("gcc", *link, code, "-o", "app")
    found = {scope["name"] for scope in outline("app") if "@plt" not in scope["name"]}
    return {name for name in found if "omp_" in name or "OpenMP" in name}


@pytest.mark.parametrize("flags", [("-O0", "-fPIC"), ("-O2", "-fPIC"), ("-O2", "-fno-pie")],
                         ids=str)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_openmp_regions_are_named_after_their_function_and_line(compiler, flags):
    source = "struct_regions.cpp"
    hosts = {"relax": "solver::relax(long)", "outer": "solver::relax(long)",
             "task": "solver::relax(long)", "plain": "plain"}
    assert regions(source, compiler, *flags) == {
        f"{host}::{{OpenMP region@{marked_line(source, mark)}}}" for mark, host in hosts.items()}
    numbered = regions(source, compiler, *flags, "-g0")
    assert len(numbered) >= len(hosts)
    assert {name.partition("::{OpenMP ")[0] for name in numbered} == set(hosts.values())


def test_openmp_regions_in_fortran():
    found = regions("struct_parallel.f90", "gfortran", "-fPIC")
    hosts = {name for name in names("app") if "OpenMP" not in name}
    assert found and {name.partition("::{OpenMP region@")[0] for name in found} <= hosts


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


@pytest.mark.parametrize("target, name", [("aarch64", "AArch64"), ("powerpc64le", "POWER")])
def test_another_architecture_has_all_but_loops(target, name):
    need("ld.lld")
    Path("stdlib.h").touch()
    binary = program("struct_nests.c", *LIBRARY, f"--target={target}-linux-gnu", "-c", "-I",
                     Path.cwd(), compiler="clang")
    run("ld.lld", "-shared", binary, "-o", "app")
    scopes = outline("app")
    assert {scope["kind"] for scope in scopes} == {"function", "inline"}
    assert {"triple", "weigh", "total"} <= {s["name"] for s in scopes if s["line"] != "0"}
    result = run("struct", "-o-", "app")
    assert f"loops are missing: the code is for {name}" in result.stderr
    spans = read_spans(result.stdout)
    compare("app", [span[0] for span in spans if span[2][0][1]], spans, os.path.realpath)


def test_a_damaged_unit_costs_only_itself():
    shutil.copy(program(NAMES, *LIBRARY, "-w", PROGRAMS / "struct_nests.c"), "app")
    run("objcopy", "--dump-section", ".debug_line=lines", "app")
    lines = Path("lines").read_bytes()
    Path("lines").write_bytes(lines[:4] + b"\x63" + lines[5:])  # the first table's version
    run("objcopy", "--update-section", ".debug_line=lines", "app")
    assert "1 compilation unit cannot be read" in run("struct", "app").stderr
    files = {function["name"]: function["file"] for function in functions("app")}
    assert (files["main"], files["triple"]) == ("", str(PROGRAMS / "struct_nests.c"))
