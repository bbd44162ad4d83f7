"""Seeds for folded.c."""

import gzip
from pathlib import Path

from seeds import output

WORDS = [b";", b" 1\n", b"\r\n", b"# ", b"e+19", b"e-9", b".5", b"18446744073709551615",
         b"\xef\xbb\xbf", b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"]
TEXT = "main;solve;dot 42\n# a comment\nmain;f(int, char) const;größe\t7.25\r\n;main; 4.2e+01\n"


def seeds() -> list[bytes]:
    Path("stacks").write_text(TEXT)
    exported = output("db", "export", "folded", "stacks")
    return [TEXT.encode(), exported, b"a;b 10 20\n", gzip.compress(exported, mtime=0) * 2,
            output("zstd", "-c", "--no-check", "stacks")]
