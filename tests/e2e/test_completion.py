"""Completion in bash. What it offers is held against what the commands accept."""

import re
from pathlib import Path

import pytest

from harness import ROOT, need_papi, run, wait_until

SCRIPT = ROOT / "completion/tview.bash"
ASK = """
source "$0"
COMP_LINE=$1 COMP_POINT=${#1}
"_tview_${1%% *}" "${1%% *}" "${1##*[ =:]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def offered(line):
    result = run("bash", "-c", ASK, SCRIPT, line)
    assert result.stderr == ""
    return result.stdout.split()


@pytest.mark.parametrize("line, expected", [
    ("db ", "build info report diff export check"),
    ("db --v", "--version"),
    ("db report mpi-ra", "mpi-ranks"),
    ("db report --rank 0 --format=csv top", "top-down"),
    ("db report --filter 'self:a b' top", "top-down"),
    ("db report flat ", ""),
    ("db report --format ", "text csv json"),
    ("db report --format=c", "csv"),
    ("db report --cost=", "inclusive exclusive"),
    ("db report --plot=", "ordered sorted histogram"),
    ("db report --row-", "--row-range="),
    ("db info --format=", "text json"),
    ("db diff --view=bu", "butterfly"),
    ("db diff ", ""),
    ("db export fl", "flamegraph"),
    ("db export -o ", ""),
    ("db build -- --", ""),
    ("db nonsense -", ""),
    ("struct --format ", "xml text csv"),
    ("struct app --no-c", "--no-cache"),
    ("tview --no-s", "--no-settings"),
    ("measure -t -e wall", "walltime"),
    ("measure --event=pth", "pthreads"),
    ("measure -o out mktem", "mktemp"),
    ("measure ./app --", ""),
])
def test_what_is_offered(line, expected):
    if line.startswith("measure"):
        run("measure", "--version")
    assert offered(line) == expected.split()


@pytest.mark.parametrize("command", ["measure", "struct", "tview", "db build", "db info",
                                     "db report", "db diff", "db export"])
def test_every_option_is_offered_and_known(command):
    text = run(*command.split(), "--help").stdout
    options = offered(f"{command} -")
    described = re.findall(r"^ +(?:-., )?(--[a-z-]+)", text, re.M)
    assert {option.rstrip("=") for option in options} >= set(described)
    for option in set(options) - {"--list"}:
        answer = run(*command.split(), option.rstrip("="), status=None).stderr
        assert "unknown option" not in answer
        assert ("needs a value" in answer) == option.endswith("="), option


def test_every_view_and_collector_is_offered():
    views = offered("db report ")
    assert all(re.fullmatch("[a-z-]+", view) for view in views)
    assert {"summary", "hot-path", "mpi-site-ranks", "omp", "leaks", "stacks"} <= set(views)
    listed = re.findall(r"^([a-z]+)\S*\n(?! +another name)", run("measure", "--list").stdout, re.M)
    assert sorted(set(offered("measure -e "))) == sorted(listed)


def test_events_are_offered():
    need_papi()
    assert offered("measure -e hwcsamp:perf::PAGE-FAULTS,perf::TASK") == ["TASK-CLOCK"]


def test_tab_in_a_real_shell():
    Path("my profile").mkdir()
    tmux = ["tmux", "-S", "socket", "-f", "/dev/null"]

    def screen():
        return run(*tmux, "capture-pane", "-pJ").stdout

    run(*tmux, "new-session", "-d", "-x", "120", "env", "HISTFILE=", "INPUTRC=/dev/null",
        "bash", "--rcfile", SCRIPT)
    try:
        assert wait_until(lambda: screen().strip())  # the prompt
        run(*tmux, "send-keys", "-l", "db rep\t--forma\tj\thot-\tmy\t")
        line = r"db report --format=json hot-path my\ profile/"
        wait_until(lambda: line in screen(), 5)
        assert line in screen()
    finally:
        run(*tmux, "kill-server")
