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

PART_OF_MEASURE = re.compile(r"(^|[ '\"=]|bin/)measure($|[ '\"])|lib/tview|"
                             r"tview-(measure|collector)|^-I.*/build/include$")


class LastFinder:
    @staticmethod
    def find_spec(name, *_):
        if name in ("yaml", "xxhash", "zstandard"):
            pytest.skip(f"Python's {name} is not installed", allow_module_level=True)


def check(event, arguments):
    if event != "subprocess.Popen" or "PYTEST_CURRENT_TEST" not in os.environ:
        return
    program, words, _, environment = arguments
    program = os.fsdecode(program)
    if not (BUILD / "bin/measure").exists():
        if any(PART_OF_MEASURE.search(os.fsdecode(word)) for word in words):
            pytest.skip("configured with --disable-measure")
    if program.startswith(f"{BUILD}/tests/test_") and not os.path.exists(program):
        pytest.skip("configure found no cmocka")
    path = (environment or os.environ).get("PATH")
    if "/" not in program and not shutil.which(program, path=path):
        pytest.skip(f"{program} is not installed")


if not os.environ.get("TVIEW_REQUIRE_ALL"):
    sys.addaudithook(check)
    sys.meta_path.append(LastFinder)
