"""HOST:PATH, through a real sshd that listens on loopback only."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import need, report, run, unavailable, wait_until
from hpc_writer import Thread, call, entry, write_database
from screen import Screen

NOBODY = 65534


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def server():
    """The home folder of the made-up user `guest` on the host `far`, and the command to get there.

    The server is never root, and knows that user alone.
    """
    need("ssh", "ssh-keygen")
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    wrapper = next(Path("/usr/lib").glob("*/libnss_wrapper.so"), None)
    if not sshd or not wrapper:
        unavailable("sshd or nss_wrapper is not installed")
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    uid, gid = user.get("user", os.getuid()), user.get("group", os.getgid())
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        home = Path(folder)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        for key in ("host", "key"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key)
        for name, text in {
            "passwd": f"guest:x:{uid}:{gid}::{home}:{home}/shell\n",
            "group": f"guest:x:{gid}:\n",
            "shell": '#!/bin/sh\nprintf "Welcome!\\nNo newline: "\nexec sh "$@"\n',
            "known": f"[127.0.0.1]:{port} {(home / 'host.pub').read_text()}",
            "client": f"Host *\nHostName 127.0.0.1\nPort {port}\nUser guest\nBatchMode yes\n"
                      f"IdentityFile {home}/key\nIdentitiesOnly yes\nIdentityAgent none\n"
                      f"UserKnownHostsFile {home}/known\nKexAlgorithms curve25519-sha256\n",
            "server": f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nPidFile none\n"
                      f"AuthorizedKeysFile {home}/key.pub\nStrictModes no\nUsePAM no\n"
                      "PasswordAuthentication no\nKbdInteractiveAuthentication no\n",
        }.items():
            (home / name).write_text(text)
        (home / "shell").chmod(0o755)
        shutil.copy(sshd, home)
        for path in (home, home / "host"):
            os.chown(path, uid, gid)
        process = subprocess.Popen(
            [home / "sshd", "-D", "-e", "-f", home / "server"], cwd=home, **user,
            env={"LD_PRELOAD": str(wrapper), "NSS_WRAPPER_PASSWD": f"{home}/passwd",
                 "NSS_WRAPPER_GROUP": f"{home}/group"})
        try:
            assert wait_until(lambda: is_listening(port))
            yield home, f"ssh -F {home}/client"
        finally:
            process.terminate()
            process.wait()


@pytest.fixture
def home(server, monkeypatch):
    monkeypatch.setenv("TVIEW_SSH", server[1])
    yield server[0]
    assert not list(Path(os.environ["XDG_CACHE_HOME"]).rglob("remote-*"))


def test_the_viewer_opens_a_remote_database(home):
    run("db", "build", "-o", home / "database", "-", input="main;solve 30\nmain;print 10\n")
    run("chmod", "-R", "a+rX", home / "database")
    with Screen("tview", f"far:{home}/database") as screen:
        screen.until(lambda text: re.search(r"75\.0%.* solve", text))
    assert report("flat", "guest@far:") == report("flat", home / "database")


def test_any_input_and_any_name_can_be_remote(home):
    name = "-it's $(touch hit) `a` é*.folded"
    (home / name).write_text("main;solve 7\n")
    (home / name).chmod(0o644)
    assert report("functions", f"far:~/{name}") == report("functions", home / name)
    assert not (home / "hit").exists() and not os.listdir()


def test_an_interruption_leaves_no_copy(home):
    stalled = "sh -c 'echo tview-archive folder 1; touch started; exec sleep 60'"
    with subprocess.Popen(["db", "info", "far:"], env={**os.environ, "TVIEW_SSH": stalled},
                          stderr=subprocess.DEVNULL) as process:
        assert wait_until(lambda: Path("started").exists())
        wait_until(lambda: process.terminate() or process.poll() is not None)
        assert process.returncode == -signal.SIGTERM


def test_a_failure_names_the_remote_path_and_a_local_file_comes_first(home):
    assert "far:missing: " in run("db", "info", "far:missing", status=1).stderr
    assert run("db", "info", "far:group", status=1).stderr.startswith("db: far:group")
    Path("far:local").write_text("main 3\n")
    assert report("functions", "far:local")[0]["samples (I)"] == "3"


def test_a_link_among_the_copies_of_sources_is_followed_on_neither_host(home):
    main = call("main", file="src/a.c")
    write_database(home / "theirs", [entry(main)],
                   [Thread({"THREAD": 0}, {(main, "CPUTIME (sec)"): 1})], copied=["src/a.c"])
    (home / "theirs/src").mkdir()
    (home / "mine.c").write_text("secret\n")
    (home / "theirs/src/a.c").symlink_to(home / "mine.c")
    run("chmod", "-R", "a+rX", home / "theirs", home / "mine.c")
    run("db", "export", "hpctoolkit", "-o", "again", "far:theirs")
    assert not list(Path("again").rglob("*.c"))


@pytest.mark.parametrize("members", [
    [("../../../../escaped", None)], [("out", "."), ("out/escaped", None)], [("stacks", "mine")]],
    ids=["dots", "through a link", "a link to read"])
def test_the_other_host_reaches_no_file_of_this_one(members, monkeypatch, tmp_path):
    Path("mine").write_text("secret 1\n")
    with open("answer", "wb") as answer:
        answer.write(b"tview-archive file 1\n")
        with tarfile.open(fileobj=answer, mode="w|") as archive:
            for name, target in members:
                member = tarfile.TarInfo(name)
                if target:
                    member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path / target)
                archive.addfile(member)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TVIEW_SSH", "sh -c 'cat answer'")
    assert "far:stacks: " in run("db", "info", "far:stacks", status=1).stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        "answer", "cache", "converted", "mine", "tview"]
