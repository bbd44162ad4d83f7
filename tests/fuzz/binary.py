"""Seeds for binary.c: tiny binaries with each form of debug information, and sources alone."""

import shutil
from pathlib import Path

from seeds import PROGRAMS, output, pack

WORDS = [b"for (;;)", b"while (1)", b"do {", b"} while (0);", b"else", b"catch", b"\n#if 1\n",
         b"\n#else\n", b"\n#endif\n", b"\n#pragma omp for collapse(2) schedule(static)\n", b'R"(',
         b"\\\n", b"\r\n", b"/*", b"//", b"\ndo 10 i=1,2\n", b"\n10 continue\n", b"\nend do\n",
         b"do while(", b"\n!$omp do &\n", b"\n     &", b"\xeb\xf0", b"\x75\xe0", b"\x74\x08",
         b"\xff\xe0", b"\x0f\x0b", b"\xc3", b"\xc5\xfc\x58\x07", b"\x62\xf1\x7c\x48\x58\x07",
         b".cold", b".omp_outlined", b"_debug__", b"_RNv", b"_ZN", b"_QM"]

LINK = ["-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,--build-id"]
UNREAD = ["-R.comment", "-R.debug_loc*", "-R.debug_aranges", "-R.debug_*pub*", "-R.gnu.hash"]


def build(compiler: str, source: str, *flags: str) -> None:
    """Makes `app`, whose source is in whichever folder it is analysed from."""
    is_fixed = "-fno-pic" in flags
    output(compiler, "-c", "-w", "-O2", "-g", "-fPIC", *flags, source,
           f"-fdebug-prefix-map={Path.cwd()}=/proc/self/cwd")
    kind = ["-static", "-Wl,-e0,--unresolved-symbols=ignore-all"] if is_fixed else ["-shared"]
    output("gcc", *kind, *LINK, "app.o", "-o", "app")
    output("objcopy", *UNREAD, "app")


def packed(*names: str) -> bytes:
    return pack(*(Path(name).read_bytes() for name in names))


def with_companions() -> list[bytes]:
    build("clang", "app.c", "-gsplit-dwarf", "-fopenmp")
    found = [packed("app.c", "app", "app.dwo")]
    if shutil.which("dwp"):
        build("gcc", "app.c", "-gsplit-dwarf", "-gdwarf-4")
        output("dwp", "app.dwo", "-o", "app.dwp")
        found.append(packed("app.c", "app", "app.dwp"))
    build("gcc", "app.cpp", "-fno-var-tracking")
    found.append(packed("app.cpp", "app"))
    for form in ["--relative", "--dwarf-5"] if shutil.which("dwz") else []:
        for copy in ("one", "other"):
            shutil.copy("app", copy)
        output("dwz", form, "-m", "app.dwo", "one", "other")
        found.append(packed("app.cpp", "one", "app.dwo"))
    output("objcopy", "--only-keep-debug", "--compress-debug-sections", "app", "app.dwo")
    output("objcopy", "--strip-all", "--add-gnu-debuglink=app.dwo", "app")
    return found + [packed("app.cpp", "app", "app.dwo")]


def seeds() -> list[bytes]:
    sources = {"app.c": "struct_tiny.c", "app.cpp": "struct_tiny.c", "app.f": "struct_parallel.f",
               "app.f90": "struct_nests.f90", "app.s": "struct_flow.s"}
    found = [packed(shutil.copy(PROGRAMS / name, copy)) for copy, name in sources.items()]
    builds = [("gcc", "app.c", "-fopenmp"), ("gcc", "app.c", "-gdwarf-4", "-fno-pic"),
              ("clang", "app.cpp", "-ffunction-sections"), ("gcc", "app.s", "-g0"),
              ("clang", "app.cpp", "-gline-tables-only")]
    if shutil.which("gfortran"):
        builds += [("gfortran", "app.f90"), ("gfortran", "app.f", "-fopenmp", "-gdwarf-3")]
    for compiler, source, *flags in builds:
        build(compiler, source, *flags)
        found.append(packed(source, "app"))
    build("gcc", "app.c", "-g0", "-fno-asynchronous-unwind-tables")
    output("strip", "app")
    return found + [packed("app.c", "app")] + with_companions()
