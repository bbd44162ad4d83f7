"""pthreads, against a program that times its own waits."""

import signal

import pytest
from pytest import approx

from harness import info, own_costs, profile, report
from resource_programs import by_line, line, resource_program


@pytest.mark.parametrize("more", [[], ["-t", "-e", "walltime"]], ids=["alone", "with walltime"])
def test_who_waited_and_who_held(more):
    output = profile("-e", "pthreads", *more, resource_program("locks.c")).stdout
    truth = {
        name: float(time)
        for name, time in (text.rsplit(maxsplit=1) for text in output.splitlines())
    }
    table = report("locks")
    assert [(row["lock"][:2] if row["lock"].startswith("0x") else row["lock"], row["kind"])
            for row in table] == [("queue_lock", "mutex"), ("0x", "mutex"), ("table+0x8", "rwlock"),
                                  ("spin_lock", "spin lock"), ("ready", "condition"),
                                  ("together", "barrier"), ("<threads>", "join")]
    waits = [truth["rebuild"] + truth["append"], truth["heap"]]
    waits += [truth[row["kind"]] for row in table[2:]]
    assert [float(row["wait_s"]) for row in table] == approx(waits, abs=0.01)
    assert [table[0][column] for column in ("waits", "waiter", "holder")] == [
        "2", f"locks.c:{line('locks.c', 'lock')}", f"locks.c:{line('locks.c', 'unlock')}"
    ]

    held = {
        row["call_path"].split(" < ")[1]: float(row["time_s"])
        for row in report("lock-paths") if row["lock"] == "queue_lock" and row["role"] == "held"
    }
    assert held == approx({name: truth[name] for name in ("rebuild", "append")}, abs=0.01)
    assert float(sum(time for path, time in own_costs("lock blame").items()
                     if "rebuild" in path)) == approx(truth["rebuild"], abs=0.01)
    assert all("wait_for_all" in path for path in own_costs("lock wait"))
    calls = by_line(report("lock-calls"), "calls")
    assert calls[line("locks.c", "quiet")] == (12345, ) and calls[line("locks.c",
                                                                       "create")] == (1, )
    assert more or info()["notes"] == []


def test_a_deadlock_that_is_killed():
    profile("-e", "pthreads", resource_program("locks.c"), "deadlock", status=-signal.SIGALRM)
    table = {row["lock"]: row for row in report("locks")}
    assert {name: float(row["wait_s"])
            for name, row in table.items()} == approx({"queue_lock": 0.2, "quiet_lock": 0.2},
                                                      abs=0.05)
    assert table["queue_lock"]["waiter"] == f"locks.c:{line('locks.c', 'crossed')}"
