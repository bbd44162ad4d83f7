"""
Skips a test at the moment when it would run a program or import a module that this machine lacks,
or use a part that this build lacks. With TVIEW_REQUIRE_ALL, it lets the test fail.
"""

import os
import re
import shutil
import sys

import pytest

from harness import BUILD

HAS_MEASURE = (BUILD / "bin/measure").exists()
PART_OF_MEASURE = re.compile(r"(^|[ '\"=]|bin/)measure($|[ '\"])|lib/tview|"
                             r"tview-(measure|collector)|^-I.*/build/include$")


class LastFinder:
    @staticmethod
    def find_spec(name, *_):
        if name in ("yaml", "xxhash", "zstandard"):
            pytest.skip(f"Python's {name} is not installed", allow_module_level=True)


def check_words(*words):
    if not HAS_MEASURE and any(PART_OF_MEASURE.search(os.fsdecode(word)) for word in words):
        pytest.skip("configured with --disable-measure")


def check_program(program, environment):
    if program.startswith(f"{BUILD}/tests/test_") and not os.path.exists(program):
        pytest.skip("configure found no cmocka")
    if "/" not in program and not shutil.which(program, path=environment.get("PATH")):
        pytest.skip(f"{program} is not installed")


def audit(event, arguments):
    if event in ("open", "shutil.copytree") and str(arguments[0]).startswith(str(BUILD)):
        check_words(arguments[0])
    elif event == "subprocess.Popen" and "PYTEST_CURRENT_TEST" in os.environ:
        program, words, _, environment = arguments
        check_words(*words)
        check_program(os.fsdecode(program), environment or os.environ)


if not os.environ.get("TVIEW_REQUIRE_ALL"):
    sys.addaudithook(audit)
    sys.meta_path.append(LastFinder)
