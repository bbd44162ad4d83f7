"""Seeds for settings.c: a file of settings, then ranks, threads, a time, and keys for a search."""

from seeds import pack

WORDS = [b"off ", b"filter ", b"self:", b"descendants:", b"subtree:", b"formula ", b"by ",
         b"hot-percent ", b"remap ", b"hide ", b"numbers ", b"bars ", b"stats ", b"below ",
         b"mouse ", b"\\x", b"\\x5c", b"\\x20", b"\r\n", b"\xef\xbb\xbf", b"${cpu time}", b"$2.e",
         b"[[:alpha:]]", b"[!a-f]", b"(a|b)", b".*", b"\\b", b")+", b"\\1", b"(|)",
         b"2147483647", b"1e-9", "é".encode()]


def seeds() -> list[bytes]:
    layout = b"numbers percent\nbars on\nstats on\nbelow plot\nmouse off\nhide cpu time (E)\n"
    return [
        pack(b"# kept\nfilter self:MPI_*\noff filter subtree:f?rce\nformula s=100*$1/@1.i\n",
             b"0,2-3", b"", b"", b"^(so|ma).*e$"),
        pack(b"filter descendants:[r-t]olve*\nby thread\nhot-percent 12.5\nremap /src=/new\n",
             b"", b"1:0-1,p7:1", b"0.000002:", b"MPI\x01x\x05\x7f\x17Wait"),
        pack(layout + b"filter subtree:odd\\x0a\\x1b*\nformula $2 + 1\n", b"1", b"0", b":9e-6",
             "größe+".encode()),
    ]
