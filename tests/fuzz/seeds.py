"""What the writers of seeds share. Each defines `seeds()`, which runs in an empty folder."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"


def output(*command: str | Path) -> bytes:
    """What a command prints. The built commands are first on PATH."""
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout


def pack(*parts: bytes) -> bytes:
    """Several files as one input, for fuzz_unpack."""
    return b"\n--next file--\n".join(parts)
