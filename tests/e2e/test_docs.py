"""
Runs the commands that the manual shows, and checks its links, messages, views and columns.

A page's commands are its `sh` blocks or, in a man page, its displays; and each code span that is a
command of ours with an argument. They run in a folder that has what the manual takes for granted.
tests/programs/manual has the stand-ins for `./app`, the launchers and `ssh`.
"""

import html
import os
import re
import shutil
from pathlib import Path
from subprocess import DEVNULL

import pytest

from harness import BUILD, PROGRAMS, ROOT, counts, info, need, program, rows, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MAN_PAGES = sorted(ROOT.glob("man/*.1"))
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
OURS = re.compile(r"(\w+=('.*?'|\S+) )*(measure|struct|db|tview|mpirun|srun) |\w+=\S+ \./app$")

# What is not run, and why. A block is left out whole if any of its lines matches.
NOT_RUN = {
    r"\bmake\b|/configure\b|\bscripts/|\bgit clone\b|\btar\b":
        "it builds or tests the project, as .ci/run and test_project.py do",
    r"\b(sudo|apt-get|dnf)\b": "it changes the system",
    r"\bsrun\b.* db build": "its ranks need a real Slurm to find each other",
}
# The same for code spans, which may also only name a command or an option.
SPANS_NOT_RUN = {
    r"\.\.\.|\[| [A-Z]{2,}\b(?!/)": "it is a synopsis",
    r"^(db \w+|tview|struct)( -[\w-]+)+$|^db (diff|export|report table)$":
        "it lacks its operands, and only names a command or an option",
    r"^struct [a-z_]+$": "it is a type of C",
    r"\bhpcprof": "it is another tool's",
    r"^db report (stacks|gpu)": "it needs a killed job or a GPU's data, as in the test of columns",
}


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def rendered(page, form):
    need("mandoc")
    return re.sub(".\b", "", run("mandoc", f"-T{form}", page).stdout)


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(text):
    return [" ".join(span.split()) for span in re.findall("`([^`]+)`", text)]


def blocks(page):
    """The language and text of each."""
    if page.suffix == ".md":
        return [(language, text) for _, language, text in FENCE.findall(page.read_text())]
    displays = re.findall(r'<pre>(.*?)</pre>|<div class="Bd[^>]*><code class="Li">(.*?)</div>',
                          rendered(page, "html"), re.S)
    texts = (text or " ".join(line.split()) for text, line in displays)
    return [("sh", re.sub(r"(?m)^ *\$ ", "", html.unescape(re.sub("<br/>\n|<.*?>", "", text))))
            for text in texts]


def needs_more(command, folder):
    """Such a command is run only where there are counters, CUDA's toolkit, or a perf that works."""
    return ("PAPI_TOT_INS" in command and not counts("PAPI_TOT_INS")
            or re.search(r"\bperf\b", command) and not Path(folder, "perf.data").exists()
            or "-e cuda" in command and not os.environ.get("TVIEW_CUDA"))


def is_run(command, folder, exceptions=()):
    is_listed = any(re.search(pattern, command) for pattern in [*NOT_RUN, *exceptions])
    return not is_listed and not needs_more(command, folder)


def shell(script, folder):
    """Runs it as a user would who has installed into PREFIX; returns what it printed."""
    for path in re.findall(r"PREFIX/([\w./-]+)", script):
        assert (BUILD / path).exists(), script
    result = run("bash", "-e", "-o", "pipefail", "-c", script, cwd=folder, stdin=DEVNULL, env={
        "PATH": f"{PROGRAMS}/manual/bin:{os.environ['PATH']}", "HOME": os.path.abspath(folder),
        "PKG_CONFIG_PATH": f"{BUILD}/lib/pkgconfig", "OMP_WAIT_POLICY": "passive"})
    assert "cannot be preloaded" not in result.stderr, script
    return result.stdout


def app(*flags, **options):
    return program("manual/app.c", f"-I{BUILD}/include", *flags, **options)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """The folder. Its databases have every collector that works anywhere."""
    need("mpiexec.hydra", "pkg-config", "patch")
    folder = tmp_path_factory.mktemp("given")
    (folder / "lib").mkdir()
    for name, target in {
        "PREFIX": BUILD, "examples": ROOT / "examples", "path": "database",
        "app": app("-fopenmp", compiler="mpicc.mpich"),
        "app.o": app("-c"),
        "lib/libsolver.so": app("-shared", "-fPIC"),
    }.items():
        (folder / name).symlink_to(target)
    shell("""
        measure -t ./app
        mpirun -n 2 measure -o job -e mpit -e omptp -e mem -e iot -e pthreads -e sysmon ./app
        db build job
        cp -r database before
        cp -r database after
        db export hpctoolkit -o hpctoolkit-app-database
        perf record -qgB --user-callchains -e cpu-clock:u --no-bpf-event -o perf.data ./app ||
            rm -f perf.data
        """, folder)
    assert (folder / "perf.data").exists() or not os.environ.get("TVIEW_REQUIRE_ALL")
    return folder


def copy_of(given, name):
    return shutil.copytree(given, name, symlinks=True, copy_function=os.link)


@each_page(page for page in PAGES + MAN_PAGES if page.name != "tutorial.md")
def test_the_blocks_of_a_page_run_in_order(given, page):
    run_blocks(page, copy_of(given, "user"))


def run_blocks(page, folder):
    """Returns what each printed. A block of C that starts with `/* NAME.c` is that file."""
    printed = {}
    for language, text in blocks(page):
        assert language in ("", "sh", "c", "xml"), f"a block of {language} would not be run"
        assert language or not OURS.match(text), f"mark it as sh: {text}"
        if language == "c" and (name := re.match(r"/\* (\w+\.c)\b", text)):
            Path(folder, name[1]).write_text(text)
        if language == "sh" and is_run(text, folder):
            printed[text] = shell(text, folder)
    return printed


def test_the_tutorial_finds_its_problem_and_the_fix_is_confirmed(given):
    folder = copy_of(given, "user")
    for name in ("before", "after"):
        shutil.rmtree(Path(folder, name))
    printed = run_blocks(ROOT / "docs/tutorial.md", folder)
    assert re.search(r"loops .* heat.c:\d+ in radiate", printed["db report before\n"])
    first, second = (re.findall("round .*", text) for block, text in printed.items()
                     if "./heat" in block)
    assert first == second != []
    change = rows(run("db", "diff", "--format=csv", "before", "after", cwd=folder).stdout)[0]
    assert (change["name"], change["cpu time B verdict (E)"]) == ("radiate", "less")


def test_the_commands_in_running_text_run(given):
    commands = {span for page in PAGES for span in spans(prose(page)) if OURS.match(span)}
    assert "db report balance" in commands
    failures = []
    for number, command in enumerate(sorted(commands)):
        try:
            if is_run(command, given, SPANS_NOT_RUN):
                lacks_program = re.search(r"\bmeasure (?!.*(\./app|--list))", command)
                shell(command + " ./app" * bool(lacks_program), copy_of(given, str(number)))
        except AssertionError as failure:
            failures.append(str(failure))
    assert not failures, "\n".join(failures)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links(page):
    return [link for link in re.findall(r"\]\((.*?)\)", prose(page)) if "://" not in link]


@each_page(PAGES)
def test_links_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / (path or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), link
    for span in spans(prose(page)):
        if re.fullmatch(r"(docs|examples|man|scripts|tests)/[\w./-]*", span):
            assert (ROOT / span).exists(), span


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_messages_of_the_troubleshooting_page_are_the_commands_own():
    texts = b"".join(path.read_bytes() for path in [
        *(BUILD / "bin").iterdir(), BUILD / "lib/tview/libtview-runtime.so"])
    quoted = re.findall(r"(?m)^\| `(.+?)` \|", prose(ROOT / "docs/batch-jobs.md"))
    assert len(quoted) > 10
    for part in (part.strip() for message in quoted for part in message.split("…")):
        assert part.encode() in texts, part


def test_the_man_page_of_db_has_every_view_format_and_column(given, solver):
    text = " ".join(rendered(ROOT / "man/db.1", "ascii").split())
    commands, _, columns = text.partition(" COLUMNS These ")

    def listed(command):
        table = run("db", command, "--help").stdout.partition("Options:")[0]
        names = re.findall(r"(?m)^  ([a-z-]+) ", table)
        assert len(names) > 4 and set(names) <= set(re.findall(r"[\w-]+", commands))
        return names

    listed("export")
    run("measure", "-t", given / "app", "killed", status=-9)
    inputs = {"stacks": "measurements", "gpu": "database", "gpu-idle": "database"}
    subjects = {"mpi-pair": ["--pair=0:1"], "table": ["--table=io-events"],
                **dict.fromkeys(("butterfly", "source", "assembly"), ["--function=solve"])}
    for view in listed("report"):
        header = run("db", "report", view, "--format=csv", *subjects.get(view, []),
                     inputs.get(view, given / "database")).stdout.partition("\n")[0]
        # The metrics, and a table's fields, are the run's own.
        parts = (["host,rank,pid,thread"] if view in ("threads", "table") else
                 re.split(r"(?:,[^,]+ \([IE]\))+,?|(?<=role),(?=min)", header))
        assert all(part.replace(",", ", ") in columns for part in parts), (view, header)
    for key in info(given / "database"):
        assert key in commands
