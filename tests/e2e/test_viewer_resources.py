"""The panes of memory, I/O, locks and hosts."""

import re

from harness import profile
from resource_programs import line, resource_program
from screen import Screen


def test_memory_and_the_system(size):
    profile("-e", "mem", "-e", "sysmon", resource_program("leaks.c"))
    top, leaked = line("leaks.c", "top"), line("leaks.c", "realloc")
    with Screen("tview", size=size) as screen:
        screen.after("Y", "[allocations]", "10.5 MB at the high-water mark", "heap, up to 10.5 MB")
        screen.after("Y", "[high-water mark]", f">climb leaks.c {top} 6.29M")
        screen.after("Y", "[leaks]", "7072 B in 20 blocks",
                     f">leak leaks.c {leaked} 1 5000 realloc")
        screen.after("v", "kept = realloc(kept, 5000);")
        screen.after("Enter", "[1 top-down]", "> ~ realloc")
        screen.after("E", "[hosts]", "<this job>")
        screen.after("E", "[processes]", "leaks", "resident memory, ~ MB")
        screen.after("E", "[affinity]", "cpus")
        screen.after("4", "[4 timeline]", "heap, up to")
        screen.after("I", "no record of I/O calls", "-e iop")


def test_files(size):
    profile("-e", "iot", resource_program("files.c"))
    with Screen("tview", size=size) as screen:
        screen.after("I / /posix Enter", "[files]", "> ~ /posix 5 4067 104 410k", "write 4Ki 100")
        screen.after("I", "[sites]", f"use_posix files.c {line('files.c', 'blocks')} write 100")
        screen.after("I x", "begin_s")
        # A long path takes several lines.
        screen.until(lambda text: re.search(r"path/\S*/posixresult", "".join(text.split())))
        screen.after("j " * 10, "call path", "use_posix")


def test_locks(size):
    profile("-e", "pthreads", resource_program("locks.c"))
    with Screen("tview", size=size) as screen:
        screen.after("X", "[locks]", ">queue_lock mutex", "waited ~ take (locks.c:",
                     "held ~ < rebuild < main", "held ~ < append < main")
        screen.after("X j j Enter", "[1 top-down]", "rebuild", "> ~ pthread_mutex_unlock")
        screen.after("X X", "[uncontended]", "pthread_mutex_lock 12345")
