"""Seeds for database.c: a database of each pinned run, and of an imported trace of states."""

import tarfile
from pathlib import Path

import hpc_writer as hpc
from seeds import ROOT, output, pack

WORDS = [b'untraced="1" ', b'<note text=""/>', b"<!DOCTYPE", b"&#10;", b"18446744073709551615",
         b"9223372036854775807", b'unit="s"', b'unit="B"', b"PAPI_TOT_CYC", b"PAPI_TOT_INS"]


def write_imported() -> None:
    leaves = [hpc.line(n) for n in range(3)]
    inner = hpc.line(9, hpc.call("solve", hpc.loop(4, *leaves[1:])))
    threads = [hpc.Thread({"RANK": rank, "THREAD": 0},
                          {(leaf, "CPUTIME (sec)"): rank + 1 for leaf in leaves},
                          [(10**18 + n * 10**6, leaves[(n + rank) % 3]) for n in range(300)])
               for rank in range(3)]
    hpc.write_database("imported", [hpc.entry(hpc.call("main", leaves[0], inner))], threads,
                       {name: list(hpc.SCOPES) for name in ("CPUTIME (sec)", "unused")})


def seeds() -> list[bytes]:
    with tarfile.open(ROOT / "tests/formats/1/measurements.tar.gz") as archive:
        archive.extractall()
    write_imported()
    found = []
    for number, run in enumerate(sorted(path for path in Path().iterdir() if path.is_dir())):
        folder = Path(f"{run}.database")
        output("db", "build", "-j1", "-o", folder, run)
        files = [(folder / name).read_bytes() for name in ("manifest.xml", "columns.bin")]
        found += [pack(bytes([lens, lens + number, number + 128 * (lens > 0)]), *files)
                  for lens in (0, 65)]
    return found
