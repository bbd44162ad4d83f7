"""One function is one row, and two are two, however little the compiler says about them."""

from pathlib import Path

import pytest

from harness import need, report, run
from struct_helpers import outline

SPIN = "for (long i = 0; i < n; i++) v += i;"


def build(compiler, *flags, **files):
    """Compiles ./app from files whose names have `_` for the dot."""
    need(compiler)
    names = [name.replace("_", ".") for name in files]
    for name, text in zip(names, files.values()):
        Path(name).write_text(text.replace("SPIN", SPIN))
    run(compiler, "-O2", *flags, *[name for name in names if not name.endswith(".h")], "-o", "app")


def places(table, name):
    return sorted((row["name"], Path(row["file"]).name, int(row["line"]))
                  for row in table if name in row["name"])


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_namesakes_with_line_tables_only(version):
    build("clang++", version, "-gline-tables-only",
          c_h="extern volatile long v;\nstruct C { void run(long n) { if (n > 9)\n"
              "v = 1; else\nasm(\"nop\"); } };",
          x_cc="""#include "c.h"
                  struct A { void run(long n) { SPIN } };
                  struct B { void run(long n) { if (n > 9)
                      v = 3; else
                      asm("nop"); } };
                  struct D { void run(long n) {
                      A().run(n); } };
                  int main(int n, char **) { A().run(n); B().run(1); C().run(1); }
                  void more(long n) { B().run(10); D().run(n); }""",
          y_cc='#include "c.h"\nvolatile long v; void y() { C().run(10); }')
    assert places(outline("app"), "run") == [
        ("run", "c.h", 0), ("run", "c.h", 0), ("run", "x.cc", 2), ("run", "x.cc", 2),
        ("run", "x.cc", 4), ("run", "x.cc", 4), ("run", "x.cc", 7)]


@pytest.mark.parametrize("body", ["SPIN", "spin(n);"])
def test_an_inlined_copy_has_the_place_of_the_real_one_with_line_tables_only(body):
    build("clang++", "-gline-tables-only", x_cc="volatile long v; void spin(long n) { SPIN }" """
        void step(long n) {
            """ + body + """ }
        int main(int n, char **) { step(n); }""")
    assert places(outline("app"), "step") == [("step(long)", "x.cc", 2)] * 2


def built_functions():
    run("db", "build")
    return report("functions")


@pytest.mark.parametrize("compiler, flag, head, tail, used, name", [
    ("g++", "-g", "static inline void step", "", "step", "step(long)"),
    ("g++", "-g", "template <class, long> static inline void step", "", "step<unsigned long, 3>",
     "step<unsigned long, 3l>(long)"),
    ("g++", "-g", "namespace { struct S { static void step", "}; }", "S::step",
     "(anonymous namespace)::S::step(long)"),
    ("clang", "-gline-tables-only", "static inline void step", "", "step", "step")])
def test_a_function_that_is_inlined_in_one_unit_and_real_in_another(compiler, flag, head, tail,
                                                                    used, name):
    suffix = "cc" if compiler == "g++" else "c"
    build(compiler, flag, h_h=f"extern volatile long v;\n{head}(long n) {{\nSPIN }} {tail}", **{
        f"x_{suffix}": f"""#include "h.h"
            volatile long v; extern void (*p)(long);
            int main(void) {{ {used}(100000000); p(100000000); }}""",
        f"y_{suffix}": f'#include "h.h"\nvoid (*p)(long) = {used};'})
    run("measure", "-q", "./app")
    functions = built_functions()
    assert places(functions, "step") == [(name, "h.h", 2)]
    assert places(report("loops"), "step") == [(f"loop at h.h:3 in {name}", "h.h", 3)]
    run("struct", "app")
    Path("app").unlink()
    assert built_functions() == functions


def test_other_functions_on_the_same_line_stay_apart():
    build("g++", "-g", x_cc="""volatile long v;
        template <class> static inline void step(long n) { SPIN } static void steps(long n) { SPIN }
        void (*volatile p)(long) = step<long>;
        int main() { step<int>(100000000); steps(100000000); p(100000000); }""")
    run("measure", "-q", "./app")
    assert places(built_functions(), "step") == [
        ("step<int>", "x.cc", 2), ("step<long>(long)", "x.cc", 2), ("steps", "x.cc", 2)]


@pytest.mark.parametrize("kind, inlined, called", [
    ("Tile", "Tile{8, 4}", "Tile{8, 16}"), ("class", "int [4][3]", "int [3][4]"),
    ("class", "char const*", "char* const")])
def test_instances_with_the_same_words_stay_apart(kind, inlined, called):
    build("g++", "-g", "-std=c++20", x_cc=f"""volatile long v; struct Tile {{ int x, y; }};
        template <{kind}> static inline void step(long n) {{ SPIN }}
        void (*volatile p)(long) = step<{called}>;
        int main() {{ step<{inlined}>(100000000); p(100000000); }}""")
    run("measure", "-q", "./app")
    assert {name for name, _, _ in places(built_functions(), "step")} == {
        f"step<{inlined}>", f"step<{called}>(long)"}


def test_operators_on_the_same_line_stay_apart():
    build("g++", "-g", x_cc="""volatile long v; namespace { struct S {
        void operator<(long n) { SPIN } void operator>(long n) { SPIN } }; }
        void (S::*volatile p)(long) = &S::operator>;
        int main() { S s; s < 100000000; (s.*p)(100000000); }""")
    run("measure", "-q", "./app")
    assert [name.rpartition("::")[2] for name, _, _ in places(built_functions(), "operator")] == [
        "operator<", "operator>(long)"]
