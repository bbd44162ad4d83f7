"""The GPU pane, and streams in the timeline."""

from cuda_programs import measure_work
from screen import Screen


def test_totals_events_and_idle_time(size):
    measure_work()
    with Screen("tview", size=size) as screen:
        screen.after("A", "[totals]", "kernel reduce 8 40.0 ms", "host to device 3 ~ 8.00 GB/s")
        screen.after("j Enter", "[1 top-down]", "> reduce")
        screen.after("Escape A", "[idle]", "no stream worked for", ">spin ~ prepare")
        screen.after("A x", "grid ~ 64x2x1", "registers ~ 24")
        screen.after("G", "compute")
        screen.after("Escape o 4", "[4 timeline]", "GPU 0/7", "GPU 1/14",
                     "10.0 ms from ~ scale<float>",
                     "grid 64x2x1, block 128x1x1, 24 registers, 1536 B shared")
        screen.after("* G" + " h" * 30, "this stream is idle", "CPU spent ~ in spin")
        screen.after("c", "625 us from ~ <copy device to host>",
                     "5.00 MB at 8.00 GB/s, from device to pinned memory")
        screen.after("O", "no OpenMP regions", "-e omptp")
