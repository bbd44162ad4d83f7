"""Awkward letters in every path that measuring meets."""

import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, cost, info, program, report, run
from mpi_jobs import launch, mpi_program
from resource_programs import resource_program

ODD = "a b,c:d'e\"f;é$LIB"


def odd_folder(name):
    (folder := Path(f"{name} {ODD}").absolute()).mkdir()
    return folder


def install():
    """A moved installation. `measure` must be a file, since it follows links to find the rest."""
    prefix = odd_folder("prefix")
    shutil.copytree(BUILD / "lib/tview", prefix / "lib/tview", ignore=shutil.ignore_patterns("*.a"))
    (prefix / "bin").mkdir()
    shutil.copy(BUILD / "bin/measure", prefix / "bin")
    (prefix / "bin/db").symlink_to(BUILD / "bin/db")
    return prefix / "bin/measure"


def collector(folder, name, *flags):
    return shutil.copy(resource_program("counter.c", "-shared", "-fPIC", *flags), folder / name)


def test_all_at_once():
    measure, work, code = install(), odd_folder("work"), odd_folder("code")
    source = code / f"{ODD}.c"
    source.write_text(f'#include "{PROGRAMS}/work.h"\n'
                      "void in_library(void) { spin(0.05); }\n")
    # The loader itself expands $LIB in the path of a library.
    library = f"{ODD.removesuffix('$LIB')}.so"
    run("gcc", "-O1", "-g", "-shared", "-fPIC", source, "-o", library, cwd=work)
    Path("main.c").write_text(
        "#include <dlfcn.h>\n#include <stdio.h>\n#include <unistd.h>\n"
        "int main(int count, char **words) {\n"
        '    ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "in_library"))();\n'
        '    return getppid() < 0 || fclose(fopen(words[1], "r")); }\n')
    run("gcc", "-g", "main.c", "-o", code / ODD, "-ldl")
    result = run(measure, "--report", "-o", ODD, "-e", "walltime", "-e", "iop", "-e", "mem",
                 "-e", "sysmon", "-e", f"{collector(code, ODD + '.so')}:a,b@3",
                 "sh", "-c", '"$0" "$1"', code / ODD, f"./{library}", cwd=work)
    assert "of wall time" in result.stdout and "warning" not in result.stderr
    assert "ld.so" not in result.stderr
    advice = result.stderr.partition("next: ")[2].partition(" && ")[0]
    run("sh", "-c", advice, cwd=work)
    os.chdir(work)
    functions = report("functions")
    (row,) = [row for row in functions if row["name"] == "in_library"]
    assert (Path(row["file"]).name, Path(row["module"]).name) == (source.name, library)
    assert cost(functions, "main", "questions") == 3 and cost(functions, "main", "allocations")
    assert str(work / library) in [row["path"] for row in report("io")]
    assert [note for note in info()["notes"] if "hardly ran" not in note] == []


def test_a_collector_keeps_its_origin_and_can_be_named_in_the_variable():
    folder = odd_folder("tools")
    needed = program("plugin.c", "-shared", "-fPIC", "-Wl,-soname,libneeded.so")
    shutil.copy(needed, folder / "libneeded.so")
    path = collector(folder, "c.so", '-DNAME="hwcount"', "-Wl,--no-as-needed,-rpath,$ORIGIN",
                     needed)
    escaped = str(path).replace(" ", "\\ ").replace(";", "\\;")
    run("measure", resource_program("asks.c"), env={"MEASURE_EVENTS": f"usertime;{escaped}"})
    assert cost(report("functions", "measurements"), "second", "questions") == 4


@pytest.mark.parametrize("mode", [0o755, 0o777], ids=["private", "open to all"])
def test_with_an_awkward_cache_the_link_is_in_a_private_folder(mode):
    if mode == 0o777 and os.path.exists(f"/tmp/tview-links-{os.geteuid()}"):
        pytest.skip("this user has links in /tmp, which the test would mix with its own")
    (links := Path(f"tview-links-{os.geteuid()}").absolute()).mkdir()
    links.chmod(mode)
    preloaded = run(install(), "-q", "printenv", "LD_PRELOAD",
                    env={"XDG_CACHE_HOME": str(odd_folder("cache")), "TMPDIR": os.getcwd()}).stdout
    link = Path(preloaded.strip()).parent
    assert link.is_symlink() and (link.parent == links) == (mode == 0o755)
    link.unlink()
    link.parent.rmdir()


def test_a_parallel_job():
    measure, work = install(), odd_folder("work")
    binary = shutil.copy(mpi_program("lives.c", "mpich"), work / ODD)
    result = launch("mpich", 2, measure, "--report", "-e", "mpip", "-o", work / ODD[1:], binary)
    assert result.stdout.count("2 ranks") and "warning" not in result.stderr
    assert {row["rank"] for row in report("mpi-ranks", work / ODD[1:])} == {"0", "1"}
