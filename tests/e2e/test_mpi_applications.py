"""Real programs run unchanged under the MPI collectors, and their own timers agree with ours."""

import re
from pathlib import Path

import pytest

from harness import need, paths, report, run, unavailable
from mpi_jobs import launch, measure_job

pytestmark = pytest.mark.parametrize("ranks, event", [(4, "mpit"), (16, "mpip")])


def example(path):
    if not Path(path).exists():
        unavailable(f"{path} is not installed")
    return Path(path).read_text()


def test_lammps(ranks, event):
    need("lmp")
    text = example("/usr/share/lammps/examples/melt/in.melt")
    Path("in.melt").write_text(text.replace("run\t\t250", "timer sync\nrun 150"))
    command = ("lmp", "-in", "in.melt", "-log", "none")
    bare = launch("openmpi", ranks, *command).stdout
    output = measure_job("openmpi", ranks, event, *command).stdout

    def results(text):
        return text[text.index("Step "):text.index("Loop time")]

    def own_timer(name):
        return ranks * float(re.search(rf"^{name} +\|[^|]+\| (\S+)", output, re.M)[1])

    def mpi_time_in(name):
        return sum(float(row["MPI time (E)"]) for path, row in tree if row["kind"] == "function"
                   and "LAMMPS_NS::Verlet::run(int)" in path and name in "".join(path))

    assert results(output) == results(bare)
    tree = list(paths(report("top-down")))
    # Sync is one barrier after another. Comm also packs the messages.
    assert 0.9 < mpi_time_in("Timer::_stamp") / own_timer("Sync") < 1.001
    assert 0.6 < mpi_time_in("CommBrick::") / own_timer("Comm") < 1.001
    for pair in report("mpi-pairs"):
        assert pair["source"] != pair["destination"]
    run("db", "check")


def test_hpcc(ranks, event):
    need("hpcc")
    text, side = example("/usr/share/doc/hpcc/examples/_hpccinf.txt"), int(ranks**0.5)
    text = re.sub(r"^2( +[PQ]s)", rf"{side}\1", text.replace("1000 ", "160  ", 1), flags=re.M)
    Path("hpccinf.txt").write_text(text)
    measure_job("openmpi", ranks, event, "hpcc")
    output = Path("hpccoutf.txt").read_text()
    assert "Success=1" in output and "FAILED" not in output
    # The ring benchmarks do little but communicate, in the function that has the most Sendrecv.
    sites = report("mpi-site-ranks", "--rank", 0)
    ring = max((row for row in sites if row["call"] == "MPI_Sendrecv"),
               key=lambda row: int(row["bytes"]))["function"]
    ours = sum(float(row["time_s"]) for row in sites if row["function"] == ring)
    own = sum(map(float, re.findall(r"for ring \w+ += +(\S+) sec", output)))
    assert 0.8 < ours / own < 1.02
    sent, received = (sum(int(row["bytes"]) for row in report("mpi-pair", "--pair", "0-99:0-99")
                          if row["action"] == action) for action in ("send", "receive"))
    assert sent == received > 0
