"""Seeds for events.c."""

from seeds import output

WORDS = [b"usertime", b"pcsamp", b"walltime", b"hwc:", b"hwcsamp:", b"mpip", b"mpit", b":depth=",
         b"omptp", b"cuda", b"mem", b":sampled", b"iop", b"iot", b"pthreads", b"sysmon", b"@f",
         b"Hz", b".so", b"PAPI_TOT_CYC", b"TOT_INS", b"perf::", b"CYCLES", b"DERIVED_SUB",
         b"DERIVED_ADD", b"|N1|", b"|*|", b".ffffffffffffffff"]


def seeds() -> list[bytes]:
    exported = output("measure", "-q", "-e", "pcsamp@500Hz", "-e", "walltime",
                      "-e", "mem:sampled@1", "printenv", "MEASURE_EVENTS").strip()
    return [b"l8" + exported, b"r0" + exported, b"l0hwc:PAPI_TOT_CYC,perf::TASK-CLOCK@f200",
            b"l:hwcsamp:a3,b7,CYCLES@100;hwc:c3@100000 mem:sampled@4096 iot sysmon@5 cuda",
            b"l8./my\\ tool.so:a,b@7 ./hwcool.so omptp pthreads mpit:depth=3",
            b"r1- 0.1.2.0.0.60.1 -", b"f2N0|N1|4|*|+|N2|-|",
            b"m0-k 2 -t10.5,-f out -cey -m 1024 -x app"]
