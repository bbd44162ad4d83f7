"""Compresses on threads, in a subprocess and in pools of processes, and prints a digest of each."""

import multiprocessing
import random
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

SECONDS = 0.1


def compress(seed):
    """Works for SECONDS of this thread's CPU time, nearly all of it in zlib's deflate."""
    data = bytes(random.Random(seed).choices(b"abcdefgh", k=20000))
    end = time.thread_time() + SECONDS
    while True:
        packed = zlib.compress(data, 9)
        if time.thread_time() >= end:
            return zlib.crc32(packed)


def main():
    if sys.argv[1:] == ["child"]:
        print(compress(0))
        return
    with ThreadPoolExecutor(2) as threads:
        print("threads", list(threads.map(compress, [1, 2])))
    print("subprocess", subprocess.check_output([sys.executable, __file__, "child"], text=True))
    for method in ("fork", "spawn"):
        pool = multiprocessing.get_context(method).Pool(2)
        print(method, pool.map(compress, [3, 4]), flush=True)
        pool.close()
        pool.join()


if __name__ == "__main__":
    main()
