"""Builds the stand-ins for NVIDIA's driver and CUPTI, and a program that uses them."""

import functools
import os
from pathlib import Path

from harness import BUILD, profile, program, unavailable


def toolkit():
    return Path(os.environ.get("TVIEW_CUDA") or unavailable("configure found no CUDA toolkit"))


@functools.lru_cache(maxsize=None)
def stand_ins():
    """The program, and the folders of the driver and of CUPTI."""
    flags = ["-isystem", toolkit() / "include", f"-I{BUILD}/include"]

    def library(source, name, *more):
        built = program(source, *flags, "-shared", "-fPIC", "-g0", f"-Wl,-soname,{name}", *more)
        return built.rename(built.with_name(name))

    driver = library("cuda/driver.c", "libcuda.so.1")
    (real,) = {path.name for path in toolkit().rglob("libcupti.so.[0-9][0-9]")}
    cupti = library("cuda/cupti.c", real, driver)
    return program("cuda/work.c", *flags, driver), driver.parent, cupti.parent


def measure_work(*arguments, status=0, **variables):
    work, driver, cupti = stand_ins()
    return profile("-e", "cuda", work, *arguments, status=status,
                   env={"LD_LIBRARY_PATH": f"{driver}:{cupti}", **variables})
