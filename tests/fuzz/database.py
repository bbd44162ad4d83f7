"""Seeds for database.c: a database of each pinned run, and of an imported trace of states."""

import tarfile
from pathlib import Path

import hpc_writer as hpc
from seeds import ROOT, output, pack

WORDS = [b'untraced="1" ', b'<note text=""/>', b"<!DOCTYPE", b"&#10;", b"18446744073709551615",
         b"9223372036854775807", b'unit="s"', b'unit="B"', b"PAPI_TOT_CYC", b"PAPI_TOT_INS"]


def write_imported() -> None:
    """With a copy of its source."""
    file = "src/solver.c"
    Path("imported/src").mkdir(parents=True)
    Path("imported", file).write_text("\tsolve();\n" * 9)
    leaves = [hpc.line(n, file=file) for n in (1, 5, 6)]
    solve = hpc.call("solve", hpc.loop(4, *leaves[1:], file=file), file=file, line=3)
    lambdas = [hpc.call(name, file=file, line=7) for name in (
        "main::{lambda@7:9}", "main::{lambda@7:30#2}", "run<(lambda at src/solver.c:7:9)>")]
    main = hpc.call("main", leaves[0], hpc.line(2, solve, *lambdas, file=file), file=file)
    threads = [hpc.Thread({"RANK": rank, "THREAD": 0},
                          {(leaf, "CPUTIME (sec)"): rank + 1 for leaf in leaves + lambdas},
                          [(10**18 + n * 10**6, leaves[(n + rank) % 3]) for n in range(300)])
               for rank in range(3)]
    hpc.write_database("imported", [hpc.entry(main)], threads,
                       {name: list(hpc.SCOPES) for name in ("CPUTIME (sec)", "unused")},
                       copied=[file])


def seeds() -> list[bytes]:
    with tarfile.open(ROOT / "tests/formats/1/measurements.tar.gz") as archive:
        archive.extractall()
    write_imported()
    found = []
    for number, run in enumerate(sorted(path for path in Path().iterdir() if path.is_dir())):
        folder = Path(f"{run}.database")
        output("db", "build", "-j1", "-o", folder, run)
        files = [(folder / name).read_bytes() for name in ("manifest.xml", "columns.bin")]
        choices = [(0, 0, number), (1, 1, 128 + number), (64, 2, number), (64, 3, number + 2)]
        found += [pack(bytes(choice), *files) for choice in choices]
    return found
