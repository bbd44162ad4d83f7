"""Fixtures that every end-to-end test shares."""

import os

import pytest

import harness

UNWANTED = ("COLUMNS", "VISUAL", "NO_COLOR", "TVIEW_SSH")


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Puts the built commands first on PATH and keeps the tests out of the user's files."""
    harness.SCRATCH = tmp_path_factory.mktemp("programs")
    os.environ["PATH"] = f"{harness.BUILD / 'bin'}:{os.environ['PATH']}"
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ["EDITOR"] = "true"
    os.environ["LC_ALL"] = "C.UTF-8"
    os.environ.update(OMPI_MCA_oob_tcp_if_include="lo", OMPI_MCA_btl="self,vader")
    for name in list(os.environ):
        if name.startswith(("SLURM_", "MEASURE_", "PMI_", "PMIX_")) or name in UNWANTED:
            del os.environ[name]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
