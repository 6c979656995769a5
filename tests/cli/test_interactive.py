"""`lockstep find --interactive`, in a tmux server of the test's own."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from index_helpers import eventually, everything, walk

PATHS = [
    "/doc/main",
    "/src/main.c",
    "/src/domain.c",
    "/src/my notes.txt",
    "/写真/日本語のとても長いファイルの名前です.jpg",
    "/odd/\x1b[2Jbell\a",
    *(f"/many/{number:03}" for number in range(400)),
]


class Session:
    def __init__(self, lockstep, folder):
        self.lockstep, self.folder = lockstep, folder
        (folder / "list").write_text("".join(f"{path}\n" for path in PATHS))
        lockstep("index", "-d", folder / "index", "--from-list", folder / "list")
        shell = "PS1='$ ' HISTFILE= bash --norc --noediting"
        self.tmux(
            "-f", os.devnull, "new-session", "-d", "-x", "60", "-y", "10", "-c", folder, shell
        )

    def tmux(self, *args):
        command = ["tmux", "-u", "-S", self.folder / "socket", *args]
        environment = {**self.lockstep.env, "LC_ALL": "C.UTF-8"}
        return subprocess.run(
            command, env=environment, check=True, capture_output=True
        ).stdout.decode()

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def start(self, arguments="-d index", before="", until=r" of \d+ in [\d.]+ ms"):
        """Runs it as `vim "$(lockstep find --interactive)"` would, until its first screen."""
        find = f"{shlex.join(self.lockstep.command('find', '--interactive'))} {arguments}"
        (self.folder / "script").write_text(
            f"""trap : INT
            stty -g >before
            choice="$({before} sh -c 'echo $$ >pid; exec "$@"' - {find})"
            echo "$? $choice" >result
            stty -g >after
            echo finished
            """
        )
        self.wait_for(r"^\$")
        self.keys("bash script", "Enter")
        return self.wait_for(until)

    def wait_for(self, pattern, *options):
        deadline = time.monotonic() + 60
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p", *options), re.M):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{screen}"
            time.sleep(0.02)
        return screen.rstrip("\n").split("\n")

    def is_restored(self):
        modes = self.tmux("display", "-p", "#{alternate_on}#{keypad_cursor_flag}#{cursor_flag}")
        return modes == "001\n"

    def result(self):
        """The exit status and the choice, once the terminal is as it was."""
        assert self.wait_for("^finished")[0] == "$ bash script"
        assert self.is_restored()
        assert (self.folder / "after").read_text() == (self.folder / "before").read_text()
        return (self.folder / "result").read_text().rstrip("\n")


def session_of(lockstep):
    if not shutil.which("tmux"):
        (pytest.fail if "CI" in os.environ else pytest.skip)("tmux is not installed")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        session = Session(lockstep, Path(folder))
        yield session
        session.tmux("kill-server")


@pytest.fixture
def session(cpu):
    yield from session_of(cpu)


@pytest.fixture
def device_session(lockstep):
    yield from session_of(lockstep)


def test_typing_ranks_and_highlights_and_enter_prints_the_choice(device_session):
    session = device_session
    assert "406 of 406" in session.start()[1]
    session.keys("main")
    screen = session.wait_for(r"^\? main\n  3 of 406 in")
    assert screen[2:] == ["> /doc/main", "  /src/main.c", "  /src/domain.c"]
    session.wait_for(r"/src/do\x1b\[1m\x1b\[32mmain\x1b", "-e")
    session.keys("Down", "Down", "Down", "Up")
    session.wait_for("^> /src/main.c")
    session.keys("Enter")
    assert session.result() == "0 /src/main.c"


def test_enter_takes_the_last_text_typed_and_never_an_older_result(session):
    session.start()
    session.keys("many/1", "C-u", "doc", "C-w", "my\\ n", "Enter")
    assert session.result() == "0 /src/my notes.txt"


def test_editing_in_the_middle_of_wide_text(session):
    session.start("-d index 写真")
    session.keys("Space", "日語", "Left", "本x", "BSpace")
    session.wait_for(r"^\? 写真 日本語\n  1 of 406 in")
    assert session.tmux("display", "-p", "#{cursor_x} #{cursor_y}") == "11 0\n"
    session.keys("Home", "DC", "M-x", "C-Right", "End", "Enter")
    assert session.result() == f"0 {PATHS[4]}"


def test_a_resize_redraws_and_cuts_long_paths_from_the_left(session):
    assert session.start("-d index jpg")[2] == f"> {PATHS[4]}"
    session.tmux("resize-window", "-x", "20", "-y", "4")
    session.wait_for(r"\A\? jpg\n.*\n> …ルの名前です.jpg\n\n\Z")
    session.tmux("resize-window", "-x", "1", "-y", "1")
    session.keys("C-u", "many")
    session.tmux("resize-window", "-x", "60", "-y", "30")
    session.wait_for(r"^  /many/027\n\Z")


def test_scrolling_goes_past_the_first_ranked_matches(session):
    session.start("-d index many")
    session.keys(*["PageDown"] * 40, "Up")
    session.wait_for("^> /many/319")
    session.keys(*["PageDown"] * 40, "Enter")
    assert session.result() == "0 /many/399"


def test_names_cannot_act_on_the_terminal(session):
    assert session.start("-d index bell")[2] == r"> /odd/\x1B[2Jbell\x07"
    session.keys("Enter")
    assert session.result() == f"0 {PATHS[5]}"


def test_a_half_typed_regex_is_explained_and_a_list_may_be_piped(session):
    session.start("--from-list - --regex -i", before="cat list |")
    session.keys("(DOM", "Enter")
    session.wait_for("a group is not closed")
    session.keys(")", "Enter")
    assert session.result() == "0 /src/domain.c"


def test_a_key_switches_to_fuzzy_and_back(device_session):
    session = device_session
    session.start("-d index smc")
    session.wait_for(r"^\? smc\n  0 of 406 in")
    session.keys("C-r")
    session.wait_for(r"^~ smc\n  2 of 406 in .*\n> /src/main.c\n  /src/domain.c")
    session.keys("C-r")
    session.wait_for(r"^\? smc\n  0 of 406 in")
    session.keys("C-r", "Space", "do", "Enter")
    assert session.result() == "0 /src/domain.c"


def test_tab_marks_paths_across_searches(session):
    session.start()
    session.keys("main", "Tab", "Tab", "Tab", "Up", "BTab")
    session.wait_for(r"2 marked\n>\*/doc/main\n  /src/main.c\n \*/src/domain.c")
    session.keys("C-u", "notes", "Tab", "x", "y", "Enter")
    assert session.result() == "0 /doc/main\n/src/domain.c\n/src/my notes.txt"


def test_results_show_while_a_pipe_is_still_coming(device_session):
    session = device_session
    os.mkfifo(session.folder / "pipe")
    writer = os.open(session.folder / "pipe", os.O_RDWR)
    session.start("--fuzzy --from-list pipe ab", until="0 of 0, reading")
    os.write(writer, b"/long/ab\n/longer/ab\n/other\n")
    session.wait_for(r"2 of 3, reading\n> /long/ab")
    session.keys("Down")
    session.wait_for("^> /longer/ab")
    os.write(writer, b"/ab\n/long/ab\n")
    session.wait_for(r"3 of 4, reading\n  /ab\n  /long/ab\n> /longer/ab")
    session.keys("Enter")
    assert session.result() == "0 /longer/ab"
    os.close(writer)


def test_results_show_while_a_crawl_is_held_up(session):
    """Reading a sparse file keeps every thread of the crawl busy for far longer than the test."""
    tree = session.folder / "tree"
    (tree / "a").mkdir(parents=True)
    for number in range(1000):
        (tree / "a" / f"{number:0200}").write_text("needle")
    for number in range(4):
        with (tree / f"huge{number}").open("w") as file:
            file.truncate(2**38)
    session.start("--root tree --contains needle --threads 2", until=r"[1-9]\d* of \d+, reading")
    session.keys("00000007", "Enter")
    assert session.result() == f"0 tree/a/{7:0200}"


def test_a_list_too_long_for_one_shard_is_ranked_as_a_whole(session):
    with (session.folder / "long").open("w") as paths:
        paths.write("/first/needle\n/xneedle\n")
        paths.writelines(f"/{number}/{'-' * 1000}\n" for number in range(40_000))
        paths.write("/last/needle\n")
    screen = session.start("--from-list long needle")
    assert screen[1].startswith("  3 of 40003 in")
    assert screen[2:] == ["> /last/needle", "  /first/needle", "  /xneedle"]


def test_a_source_that_fails_restores_the_terminal(session):
    session.start("--root absent", until="absent: No such file")
    assert session.result() == "2 "


@pytest.mark.parametrize("key", ["Escape", "C-c"])
def test_giving_up_prints_nothing(session, key):
    session.start()
    session.keys(key)
    assert session.result() == "1 "


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal(session, number):
    session.start()
    os.kill(int((session.folder / "pid").read_text()), number)
    assert session.result() == f"{128 + number} "


def test_an_index_that_is_cut_short_restores_the_terminal(session):
    session.start()
    os.truncate(session.folder / "index", 0)
    session.keys("m")
    assert session.result() == "2 "
    session.wait_for("index was overwritten")


def test_the_next_key_shows_what_a_watcher_has_seen(session):
    tree = session.folder / "watched"
    (tree / "old").mkdir(parents=True)
    session.lockstep("index", "-d", "live", tree, cwd=session.folder)
    command = session.lockstep.command("index", "-d", "live", "--watch")
    with subprocess.Popen(command, cwd=session.folder) as watcher:
        try:
            session.start("-d live", until="2 of 2 in")
            (tree / "old").rename(tree / "new1")
            (tree / "new2").touch()
            eventually(lambda: everything(session.lockstep, session.folder / "live"), walk(tree))
            session.keys("*/new?")
            session.wait_for("2 of 3 in")
        finally:
            watcher.kill()


def test_suspending_restores_the_terminal_until_fg(session):
    session.start("-d index main")
    session.keys("C-z")
    session.wait_for("Stopped")
    assert session.is_restored()
    session.keys("fg", "Enter")
    session.wait_for("^> /doc/main")
    session.keys("Enter")
    assert session.result() == "0 /doc/main"


def test_without_a_terminal_it_says_so(cpu):
    arguments = ["find", "--interactive", "--from-list", "-"]
    assert "needs a terminal" in cpu.error(*arguments, stdin=b"/a\n", start_new_session=True)
