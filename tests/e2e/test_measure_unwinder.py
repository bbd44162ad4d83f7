"""The unwinder at every instruction of a program, against a list of the calls that it has made."""

import functools
import json
import re

import pytest

from harness import BUILD, ROOT, program, run

PARTS = [*(f"measure/runtime/{name}.c"
           for name in ("unwind", "frame_rule", "start_files", "modules", "system")),
         "common/hash.c", "common/module_id.c"]


@functools.cache
def stepper():
    flags = run("make", "--silent", "-C", BUILD.parent, "compile-flags", env={"MAKEFLAGS": ""})
    includes = [f"-I{folder}" for folder in re.findall(r"-(?:I|isystem\n)(.+)", flags.stdout)]
    return program("every_instruction.c", "-D_GNU_SOURCE=", "-iquote", ROOT,
                   "-iquote", BUILD.parent, *includes, *(ROOT / part for part in PARTS),
                   "-Wl,--no-as-needed,-z,now", "-lstdc++")


def step_through(source, *flags, compiler=None):
    library = program(source, "-shared", "-fPIC", *flags, compiler=compiler)
    counts = json.loads(run(stepper(), library).stdout)
    assert counts["steps"] > 5000
    return counts


def test_every_stack_is_right_while_a_library_is_loaded_and_unloaded():
    counts = step_through("plugin.c")
    assert (counts["partial"], counts["wrong"], counts["shortened"]) == (0, 0, 0)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_stack_of_a_throw_is_complete_and_has_only_true_callers(level):
    counts = step_through("throws.cpp", level)
    assert (counts["partial"], counts["wrong"]) == (0, 0)
    assert counts["shortened"] < 0.01 * counts["steps"]


@pytest.mark.parametrize("compiler,level", [("gcc", "-Os"), ("clang", "-O0")])
def test_code_without_unwind_data_gets_no_false_caller(compiler, level):
    counts = step_through("awkward_calls.c", level, "-fno-asynchronous-unwind-tables",
                          compiler=compiler)
    assert counts["partial"] and not counts["wrong"]


def test_a_function_that_saves_every_register_is_no_throw():
    counts = step_through("awkward_calls.c")
    assert (counts["partial"], counts["wrong"], counts["shortened"]) == (0, 0, 0)
