import fnmatch
import os
import pickle
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_helpers import ROOT, command

import lockstep
from lockstep import PathIndex, Query

PATHS = st.lists(st.text("ab/.\n é\udcff", min_size=1, max_size=8), max_size=30)


@pytest.fixture
def tree(tmp_path):
    for name in ("src/main.c", "src/Main.h", "doc/main", "doc/caf\udce9.txt", "build/main.o"):
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).touch()
    return tmp_path / "tree"


@given(paths=PATHS, word=st.text("ab/", min_size=1, max_size=2))
def test_a_substring_is_found_as_by_python(device, paths, word):
    expected = [path for path in dict.fromkeys(paths) if word in path]
    assert lockstep.find(word, paths=paths, device=device) == expected
    assert lockstep.find(word, paths=paths, limit=2, device=device) == expected[:2]
    index = PathIndex.from_paths(paths, device=device)
    assert index.search(word) == sorted(expected, key=os.fsencode)
    assert (index.count(word), len(index)) == (len(expected), len(set(paths)))


@given(paths=PATHS, glob=st.sampled_from(["*a", "a*b", "*/[ab]*", "*."]))
def test_a_glob_matches_as_fnmatch_does(paths, glob):
    expected = [path for path in dict.fromkeys(paths) if fnmatch.fnmatchcase(path, glob)]
    assert lockstep.find(glob, paths=paths) == expected


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("main", ["main"]),
        (["src", "main"], ["src", "main"]),
        (Query("MAIN", ignore_case=True, exclude="build"), ["-i", "MAIN", "--exclude", "build"]),
        (Query(r"\.[ch]$", syntax="regex"), ["--regex", r"\.[ch]$"]),
        (Query("c", basename=True, type="folder"), ["-b", "c", "--type", "d"]),
        (b"caf\xe9", ["caf\udce9"]),
    ],
)
def test_folders_give_what_the_command_prints(device, tree, query, flags):
    printed = os.fsdecode(command("find", "--root", tree, *flags)).splitlines()
    assert printed
    assert lockstep.find(query, roots=tree, device=device) == printed


def test_sources_are_searched_in_order_without_repeats(tmp_path):
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf/b*\r\n/a*\r\n/c\r\n")
    query = Query("*", syntax="fixed")
    found = lockstep.find(query, lists=tmp_path / "list", paths=["/a*", "\ufeff*"])
    assert found == ["/b*", "/a*", "\ufeff*"]


def test_an_index_is_built_refreshed_and_shared_with_the_command(tree, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    index = PathIndex.build(roots=tree, exclude="build")
    assert index.search("main", ranked=True, limit=1) == [str(tree / "doc/main")]
    (tree / "new").touch()
    index.refresh()
    assert lockstep.find("*/new") == index.search("*/new") == [str(tree / "new")]
    assert command("find", "*/new").decode() == f"{tree / 'new'}\n"
    assert pickle.loads(pickle.dumps(index)).count(Query("main", basename=True)) == 2


def test_an_index_in_memory_is_pickled_whole():
    index = pickle.loads(pickle.dumps(PathIndex.from_paths(["/b", "/a"])))
    assert index.search("/") == ["/a", "/b"]


def test_the_released_index_format_opens():
    assert len(PathIndex(ROOT / "tests/data/format-1.index")) > 0


def test_mistakes_name_their_cause(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        lockstep.find("a", lists=tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        PathIndex(tmp_path / "absent")
    with pytest.raises(ValueError, match="NUL"):
        lockstep.find("a", paths=["a\0b"])
    with pytest.raises(ValueError, match=r"\("):
        lockstep.find(Query("(", syntax="regex"), paths=[])
    with pytest.raises(ValueError, match="syntax must be one of"):
        Query("a", syntax="perl")
    with pytest.raises(TypeError, match="roots"):
        PathIndex.build(tmp_path / "index")


def test_an_index_does_not_replace_its_own_list(tmp_path):
    listed, link = tmp_path / "list", tmp_path / "link"
    listed.touch()
    link.symlink_to(listed)
    with pytest.raises(ValueError, match="is also an input"):
        PathIndex.build(file=link, lists=listed)
    assert listed.read_bytes() == b""


def test_a_fuzzy_query_gives_the_best_first(device):
    paths = ["/domain.c", "/other", "/src/main.c"]
    query = Query("main c", syntax="fuzzy")
    assert lockstep.find(query, paths=paths, device=device) == ["/src/main.c", "/domain.c"]
    index = PathIndex.from_paths(paths, device=device)
    assert index.search(query, limit=1) == ["/src/main.c"]
    assert index.search(query, ranked=False) == ["/domain.c", "/src/main.c"]


def test_files_are_filtered_by_size_time_contents_and_place(tree):
    def names(query, **options):
        return [os.path.basename(path) for path in lockstep.find(query, roots=tree, **options)]

    (tree / "src/main.c").write_text("int café;")
    (tree / ".gitignore").write_text("build/\n*.h\n*.txt\n")
    os.utime(tree / "doc/main", (1000.5, 1000.5))
    assert names(Query(contains="café")) == names(Query(min_size=1, max_size=10)) == ["main.c"]
    assert names(Query(changed_after=1000.5, changed_before=timedelta(days=1))) == ["main"]
    assert names(Query(changed_before=datetime.fromtimestamp(1000.5))) == []
    assert names(Query(type="file"), gitignore=True) == [".gitignore", "main", "main.c"]
    assert names(Query(type="file"), max_depth=1) == [".gitignore"]
    with pytest.raises(ValueError, match="are for crawls"):
        lockstep.find("a", paths=["a"], max_depth=1)
    with pytest.raises(TypeError, match="changed_after must be a datetime"):
        Query(changed_after="2d")
