"""Seeds for perf_script.c, in each layout that perf's fields can give."""

from test_import_perf import OTHER_FIELDS, SCRIPT, SOURCE_LINES

WORDS = [b"PERF_RECORD_LOST lost 7", b"PERF_RECORD_", b" (inlined)", b"[unknown]", b"cpu-clock:",
         b"task-clock:u:", b" insn: ", b" ilen: ", b"ffffffffffffffff", b"+0x", b"\n\t10 f (/a)",
         b"\n  a.c:3", b":?", b" 8000000003.999999999:", b" 9999999999999999999 ", b"-1/-1"]


def seeds() -> list[bytes]:
    backwards = "".join(f"a 7 0.00{2 - i % 2}: 1 cycles:\n\t1 f (/a)\n\n" for i in range(9))
    texts = [SCRIPT, SOURCE_LINES, backwards, *(text for text, _, _ in OTHER_FIELDS.values())]
    return [text.encode() for text in texts]
