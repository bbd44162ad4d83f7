"""The collector for CUDA, against stand-ins for the driver and CUPTI that do known work."""

import os
import signal
from decimal import Decimal
from pathlib import Path

import pytest
from pytest import approx

from cuda_programs import measure_work, stand_ins, toolkit
from harness import info, own_costs, profile, program, report, run

MS = Decimal("0.001")
SCALE = "scale<float>(float*, int)"


def totals(*options):
    return {row["name"]: row for row in report("gpu", *options)}


def counts(*options):
    return {name: int(row["count"]) for name, row in totals(*options).items()
            if row["kind"] != "sync"}


def events(kind, *columns):
    return {tuple(row[column] for column in columns)
            for row in report("table", "--table", f"gpu-{kind}")}


def test_totals_and_details():
    measure_work()
    assert info()["notes"] == []
    assert {name: (row["kind"], int(row["count"]), Decimal(row["time_s"]) / MS, row["bytes"],
                   row["bandwidth"])
            for name, row in totals().items() if row["kind"] != "sync"} == {
        SCALE: ("kernel", 6, 60, "", ""),
        "reduce": ("kernel", 8, 40, "", ""),
        "first": ("kernel", 2, 4, "", ""),
        "second": ("kernel", 2, 6, "", ""),
        "host to device": ("copy", 3, 3, "24000000", "8000000000"),
        "device to host": ("copy", 1, 0.625, "5000000", "8000000000"),
        "peer to peer": ("copy", 1, 0.5, "4000000", "8000000000"),
        "<memset>": ("memset", 1, 2, "16000000", "8000000000")}
    assert {name: row["count"] for name, row in totals().items() if row["kind"] == "sync"} == {
        "cudaDeviceSynchronize": "1", "cuStreamSynchronize": "3"}
    assert events("kernels", "kernel", "grid", "block", "registers", "static_shared",
                  "dynamic_shared", "device", "stream", "graph") == {
        (SCALE, "64x2x1", "128x1x1", "24", "512", "1024", "0", "7", ""),
        ("reduce", "8x1x1", "32x4x2", "40", "0", "0", "0", "13", ""),
        ("reduce", "8x1x1", "32x4x2", "40", "0", "0", "1", "14", ""),
        ("first", "1x1x1", "32x1x1", "16", "0", "0", "0", "13", "5"),
        ("second", "1x1x1", "32x1x1", "16", "0", "0", "0", "13", "5")}
    assert events("copies", "bytes", "from", "to") == {
        ("8000000", "pageable", "device"), ("5000000", "device", "pinned"),
        ("4000000", "device", "device"), ("16000000", "", "device")}
    assert events("waits", "call", "device", "stream") == {
        ("cudaDeviceSynchronize", "0", ""), ("cuStreamSynchronize", "0", "13"),
        ("cuStreamSynchronize", "1", "14")}
    run("db", "check")


def test_each_operation_is_below_the_call_that_asked_for_it():
    measure_work()
    assert {path[-3:]: time / MS for path, time in own_costs("GPU kernel time").items()} == {
        ("compute", "cudaLaunchKernel", SCALE): 60,
        ("work_beside", "cuLaunchKernel", "reduce"): 40,
        ("replay", "cuGraphLaunch", "first"): 4,
        ("replay", "cuGraphLaunch", "second"): 6}
    assert {path[-3:]: size for path, size in own_costs("GPU bytes").items()}[
        "upload", "cudaMemcpy", "<copy host to device>"] == 24000000
    assert {path[-2:] for path in own_costs("GPU wait")} == {
        ("compute", "cudaDeviceSynchronize"), ("work_beside", "cuStreamSynchronize"),
        ("replay", "cuStreamSynchronize")}


def test_streams_share_the_clock_of_the_threads():
    measure_work()
    assert [row["label"] for row in report("threads") if row["label"]] == [
        "GPUDEVICE 0 GPUSTREAM 7", "GPUDEVICE 0 GPUSTREAM 13", "GPUDEVICE 1 GPUSTREAM 14"]
    kernels = [row for row in report("table", "--table", "gpu-kernels") if row["kernel"] == SCALE]
    launch = next(row for row in report("table", "--table", "gpu-calls")
                  if row["call"] == "cudaLaunchKernel")
    wait = report("table", "--table", "gpu-waits")[0]
    assert Decimal(launch["begin_s"]) < Decimal(kernels[0]["begin_s"])
    assert 0 < Decimal(wait["end_s"]) - Decimal(kernels[-1]["end_s"]) < 20 * MS

    part = f"{Decimal(kernels[1]['begin_s']) + 5 * MS}:{kernels[3]['end_s']}"
    row = totals("--time", part)[SCALE]
    assert (row["count"], Decimal(row["time_s"]), Decimal(row["mean_s"])) == ("3", 25 * MS, 10 * MS)
    assert counts("--thread", "5") == {"reduce": 4}
    assert SCALE not in {row["name"] for row in report("gpu-idle")}
    idle = report("gpu-idle")[0]
    assert (idle["name"], idle["caller"]) == ("spin", "prepare")
    assert float(idle["time_s"]) == approx(0.2, rel=0.15)
    assert not report("gpu-idle", "--time", part)


@pytest.mark.parametrize("life, expected", [("flood", {"tick": 20000}), ("fork", {"tick": 100}),
                                            ("pause", {"tick": 100, SCALE: 1}),
                                            ("reset", {"tick": 100})])
def test_unusual_lives(life, expected):
    measure_work(life)
    assert counts() == expected


def test_streams_beyond_the_rows_share_one():
    measure_work("churn")
    assert counts() == {"tick": 600, "reduce": 500} and len(report("threads")) == 130
    assert len(events("kernels",
                      "stream")) == 1001 and report("threads")[-1]["label"].endswith("others")
    times = own_costs("GPU kernel time")
    assert sum(times.values()) == 2500 * MS + 600 * MS / 1000
    run("db", "check")


def test_what_is_missing_is_noted():
    measure_work("few", DROP="10")
    assert counts() == {"tick": 90} and "10 GPU operations are missing" in info()["notes"][0]
    measure_work("exit", status=3)
    assert counts() == {"tick": 100} and "1 GPU operation is missing" in str(info()["notes"])
    measure_work("kill", status=-signal.SIGKILL)
    assert counts() == {"tick": 100, SCALE: 1} and "may be missing" in str(info()["notes"])
    assert len(report("table", "--table", "gpu-gaps")) == 1
    assert "compute" not in {row["caller"] for row in report("gpu-idle")
                             if float(row["time_s"]) > 0.005}
    measure_work("few", TAKEN="1")
    assert "MULTIPLE_SUBSCRIBERS" in info()["notes"][0]


def test_a_program_that_never_uses_the_gpu_never_meets_cupti():
    assert "no GPU operation was seen" in measure_work("never").stderr
    assert "-e cuda" in run("db", "report", "gpu", status=1).stderr
    _, driver, cupti = stand_ins()
    assert "cupti" not in run("measure", "-e", "cuda", "cat", "/proc/self/maps",
                              env={"LD_LIBRARY_PATH": f"{driver}:{cupti}"}).stdout


def test_without_a_driver_or_a_gpu():
    _, driver, _ = stand_ins()
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a GPU")
    for variables, cause in (({}, "libcuda.so.1, is not installed"),
                             ({"LD_LIBRARY_PATH": str(driver), "NO_GPU": "1"}, "finds no GPU")):
        result = run("measure", "-q", "-e", "cuda", program("phases.c"), "first:0.02",
                     env=variables)
        assert cause in result.stderr and result.stderr.count("warning") == 1
        assert cause in info("measurements")["notes"][0]
        assert cause in run("measure", "--strict", "-e", "cuda", "true", status=125,
                            env=variables).stderr


def test_the_real_cupti_has_every_function_and_its_refusal_does_no_harm():
    work, driver, _ = stand_ins()
    profile("-e", "cuda", work, "few", env={"LD_LIBRARY_PATH": str(driver)})
    assert ": CUPTI_ERROR_" in info()["notes"][0]


def test_imported_operations(solver):
    assert {name: float(row["time_s"])
            for name, row in totals().items()} == {"fft": 0.5, "scan": 0.25}
    assert [(row["name"], float(row["time_s"])) for row in report("gpu-idle")] == [
        ("MPI_Wait", 4), ("force", 3), ("copy", 1.5), ("copy", 0.5), ("output", 0.25)]


def test_real_gpu():
    if not os.environ.get("TVIEW_GPU"):
        pytest.skip("make check-gpu runs this, on a machine with a GPU")
    source = Path(__file__).parents[1] / "programs/cuda/real.cu"
    run(toolkit() / "bin/nvcc", "-O2", "-g", "-arch=native", source, "-o", "real")
    result = profile("--strict", "-e", "cuda", "./real")
    timed = {name: float(seconds) for name, seconds in
             (line.rsplit(maxsplit=1) for line in result.stdout.splitlines())}
    found = totals()
    assert info()["notes"] == []
    assert counts() == {"linger": 10, "beside": 8, "replayed": 6, "host to device": 3,
                        "device to host": 2, "<memset>": 1}
    assert [int(found[name]["bytes"]) >> 20
            for name in ("host to device", "device to host", "<memset>")] == [768, 512, 256]
    for name, seconds in timed.items():
        assert float(found[name]["time_s"]) == approx(seconds, rel=0.05)
    assert len(timed) == 3 and float(found["linger"]["mean_s"]) == approx(0.02, rel=0.05)
    assert ("linger", "4x2x1", "64x1x1", "1024") in events("kernels", "kernel", "grid", "block",
                                                           "dynamic_shared")
    assert len({stream for name, stream in events("kernels", "kernel", "stream")
                if name == "beside"}) == 2
    for path in own_costs("GPU kernel time"):
        assert f"launch_{path[-1]}" in path
    wait = [row for row in report("table", "--table", "gpu-waits")
            if "DeviceSynchronize" in row["call"]][0]
    last = max(Decimal(end) for name, end in events("kernels", "kernel", "end_s")
               if name == "linger")
    assert abs(Decimal(wait["end_s"]) - last) < 2 * MS


def test_the_program_for_a_real_gpu_compiles():
    source = Path(__file__).parents[1] / "programs/cuda/real.cu"
    run(toolkit() / "bin/nvcc", "-O2", "-g", source, "-o", "real")
    assert "launch_linger" in run("nm", "real").stdout
