"""The released files that tests/formats/make.py made."""

import os
import shutil
import tarfile

from harness import ROOT

PINNED = ROOT / "tests/formats/1"


def unpack():
    """Puts `database`, a folder for each run and the structure files in the current folder."""
    os.mkdir("database")  # copytree would keep the modes of a read-only source tree
    for path in (PINNED / "database").iterdir():
        shutil.copyfile(path, f"database/{path.name}")
    with tarfile.open(PINNED / "measurements.tar.gz") as archive:
        archive.extractall()
