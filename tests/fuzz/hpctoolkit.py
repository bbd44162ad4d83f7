"""Seeds for hpctoolkit.c."""

import struct
from pathlib import Path

import hpc_writer as hpc
from seeds import output, pack

TIME, KERNELS = "CPUTIME (sec)", "GKER (sec)"
WORDS = [struct.pack("<d", value) for value in (1, -1, 1e-19, 1.8e19, 1 / 3)] + [
    struct.pack("<Q", value) for value in (0, 2**63 - 1, 2**64 - 1)]


def files(folder: str) -> bytes:
    paths = [Path(folder, name) for name in ("meta.db", "profile.db", "trace.db", "cct.db")]
    return pack(*(path.read_bytes() for path in paths[:4 if paths[2].exists() else 2]))


def seeds() -> list[bytes]:
    hot, cold = hpc.line(6, file="src/a.c"), hpc.line(3)
    unknown = hpc.Context(hpc.INSTRUCTION, hpc.CALLED, point=("/bin/app", 64))
    hidden = hpc.Context(hpc.INSTRUCTION, hpc.ENCLOSED, point=("/bin/app", 1), is_listed=False)
    inlined = hpc.call("work", hpc.loop(5, hot), hidden, relation=hpc.INLINED)
    entries = [hpc.entry(hpc.call("main", hpc.line(2, inlined), cold)), hpc.entry(unknown, type=2)]
    costs = {(hot, TIME): 1.5, (cold, TIME): 0.25, (hidden, TIME): 1}
    threads = [hpc.Thread({"NODE": 1, "RANK": 0, "THREAD": 0}, costs,
                          [(10, hot), (20, hidden), (30, cold), (40, None)]),
               hpc.Thread({"RANK": 0, "GPUSTREAM": 7}, {(unknown, KERNELS): 1 / 3},
                          [(15, unknown), (25, None)])]
    hpc.write_database("full", entries, threads, {TIME: ["execution"], KERNELS: ["function"]},
                       copied=["src/a.c"])
    hpc.write_database("newer", entries, [hpc.Thread({"CORE": 1}, costs)], {TIME: ["point"]},
                       minor=1)
    hpc.write_database("sums", entries, [], sums=[hpc.Thread({}, costs)])
    Path("script").write_text("app 7 1.5: 40 cpu-clock:\n\t10 größe (/app)\n\t20 main (/app)\n")
    output("db", "export", "hpctoolkit", "-o", "exported", "script")
    return [files(folder) for folder in ("full", "newer", "sums", "exported")]
