"""Completion in bash. What it offers is held against what the commands accept."""

import re
from pathlib import Path

import pytest

from harness import ROOT, info, need_papi, run, wait_until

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


@pytest.mark.parametrize("line, has_files", [
    ("db report --function ", False), ("db report --metric=x", False), ("db diff --zoom ", False),
    ("db report --depth=", False), ("db report --rows ", False), ("db build -j ", False),
    ("db report --x", False), ("db x", False), ("db export x", False), ("tview --rank ", False),
    ("measure -e x", False), ("measure --pause-signal=", False), ("measure -e ./", True),
    ("db report x", True), ("db export dot -o ", True), ("db build --output=", True),
    ("tview --settings ", True), ("tview --remap /old=", True), ("db diff --reverse ", True),
])
def test_files_are_offered_only_where_one_fits(line, has_files):
    said = run("bash", "-c", f'compopt() {{ echo "$@"; }}; {ASK}', SCRIPT, line).stdout
    assert ("+o default" not in said) == has_files


def test_metrics_are_offered_only_from_a_database_and_only_as_plain_names():
    Path("script").write_text("".join(
        f"app 1/1 1.00{i}: 1 {event}:\n\t401000 work+0x0 (/no/app)\n\n"
        for i, event in enumerate(("cycles:u", "faults", "f$(reboot)"))))
    run("db", "build", "-o", "built", "script")
    assert len(info("built")["metrics"]) == 3 and offered("db report flat --metric ") == []
    assert offered("db report flat built --metric ") == ["cycles:u", "faults"]
    assert offered("db diff built built --metric=cycles:") == ["u"]
    Path("built").rename("database")
    assert offered("db export dot --metric=f") == ["faults"]
    assert offered("db report flat script --metric ") == []


def test_tab_in_a_real_shell(solver):
    Path("my profile").mkdir()
    tmux = ["tmux", "-S", "socket", "-f", "/dev/null"]

    def screen():
        return run(*tmux, "capture-pane", "-pJ").stdout

    run(*tmux, "new-session", "-d", "-x", "120", "env", "HISTFILE=", "INPUTRC=/dev/null",
        "bash", "--rcfile", SCRIPT)
    try:
        assert wait_until(lambda: screen().strip())  # the prompt
        run(*tmux, "send-keys", "-l", "db rep\t--forma\tj\t--metric=C\t--metric 'G\t"
            "--function my\t hot-\tmy\t")
        line = (r"db report --format=json --metric=CPUTIME\ \(sec\) --metric 'GKER (sec)' "
                r"--function my hot-path my\ profile/")
        wait_until(lambda: line in screen(), 5)
        assert line in screen()
    finally:
        run(*tmux, "kill-server")
