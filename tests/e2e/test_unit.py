"""Runs the cmocka programs, so that all results are counted in one place."""

import os

import pytest

from harness import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(p.stem for p in (ROOT / "tests/unit").glob("test_*.c")))
def test_unit(name):
    result = run(BUILD / "tests" / name, env={"TMPDIR": os.getcwd()}, timeout=300)
    assert "PASSED" in result.stdout + result.stderr
