"""Path search, in folders, lists and indexes."""

from __future__ import annotations

import numbers
import os
import time
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Literal, TypeAlias, TypeVar

import lockstep._native as native
from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._errors import UINT64_MAX, StrPath, listed, one_of, path_bytes, warn, whole
from lockstep._index_upkeep import IndexStatus, IndexWatcher, status_of
from lockstep._interrupts import interruptible

Paths: TypeAlias = StrPath | Iterable[StrPath]
When: TypeAlias = datetime | timedelta | float
_Result = TypeVar("_Result")


class Query:
    """What a path must match: every pattern, and every other condition that is set.

    With the default `syntax`, a pattern is a substring, unless ``*``, ``?`` or ``[...]`` makes it
    a glob over the whole path. "fixed" takes it as it is; "regex" and "basic_regex" are POSIX's.
    "fuzzy" is as for fzf: terms with blanks between them, whose characters must occur in order.
    `exclude` holds names or globs, each ruling out all below it, and `extensions` the endings
    allowed. `basename` looks at the last part only, and `existing` asks the file system.

    Sizes are in bytes, and inclusive. A time of modification is a `datetime`, a `timedelta` before
    now, or seconds since 1970. `contains` keeps the regular files whose bytes hold the text.
    """

    def __init__(
        self,
        *patterns: StrPath,
        syntax: Literal["glob", "fixed", "regex", "basic_regex", "fuzzy"] = "glob",
        ignore_case: bool = False,
        ignore_accents: bool = False,
        basename: bool = False,
        exclude: Paths = (),
        extensions: Paths = (),
        type: Literal["any", "file", "folder"] = "any",
        existing: bool = False,
        min_size: int | None = None,
        max_size: int | None = None,
        changed_after: When | None = None,
        changed_before: When | None = None,
        contains: str | bytes | None = None,
    ) -> None:
        is_fixed = one_of("syntax", syntax, ("fixed", *native.PatternSyntax.__members__)) == "fixed"
        self._is_fuzzy = syntax == "fuzzy"
        self._arguments = (
            [] if is_fixed else _encoded(patterns),
            _encoded(patterns) if is_fixed else [],
            native.PatternSyntax["glob" if is_fixed else syntax],
            bool(ignore_case),
            bool(ignore_accents),
            bool(basename),
            _encoded(exclude),
            _encoded(extensions),
            native.PathType[one_of("type", type, native.PathType.__members__)],
            bool(existing),
        )
        self._file_arguments = (
            _optional_whole("min_size", min_size),
            _optional_whole("max_size", max_size),
            _microseconds("changed_after", changed_after),
            _microseconds("changed_before", changed_before),
            None if contains is None else os.fsencode(contains),
        )


QueryLike: TypeAlias = Query | Paths


def find(
    query: QueryLike,
    *,
    roots: Paths | None = None,
    lists: Paths | None = None,
    paths: Paths | None = None,
    null_separated: bool = False,
    max_depth: int | None = None,
    gitignore: bool = False,
    limit: int | None = None,
    device: DeviceLike = None,
) -> list[str]:
    """Each matching path once, in the order first met or, for a fuzzy query, best first.

    `query` is a pattern, several that must all match, or a `Query`. It searches below the folders
    in `roots`, then the files of paths in `lists`, then `paths` themselves; given none of them, the
    default index. Bytes that are not UTF-8 come back as ``os.fsdecode`` gives them.

    `max_depth` and `gitignore` limit the crawl of `roots`.
    """
    crawl = (_optional_whole("max_depth", max_depth), bool(gitignore))
    if crawl != (None, False) and (roots is None or lists is not None or paths is not None):
        raise ValueError("max_depth and gitignore are for crawls; give roots, and nothing else")
    if roots is None and lists is None and paths is None:
        return PathIndex(device=device).search(query, limit=limit)
    chosen, wanted, most = resolve(device), _as_query(query), _limit(limit)
    sources = (_encoded(roots), _encoded(lists), bool(null_separated), _as_list(paths), *crawl)

    def search(heard: native.Warnings, stop: native.Stop) -> bytes:
        compiled = _compiled(wanted, heard)
        if not wanted._is_fuzzy:
            return native.find(chosen._native, compiled, *sources, most, heard, stop)
        matches = native.find(chosen._native, compiled, *sources, UINT64_MAX, heard, stop)
        index = native.index_paths(chosen._native, b"\0" + matches)
        by_text = native.make_query(*wanted._arguments, None, None, None, None, None, heard)
        return index.search(by_text, most, True, stop)

    return _decoded(_run(chosen, search))


class PathIndex(Resident):
    """Distinct paths in byte order, ready to be searched. Any thread may use it.

    `file` was made by `build` or by ``lockstep index``; by default it is that command's own.
    """

    def __init__(self, file: StrPath | None = None, *, device: DeviceLike = None) -> None:
        self._settle_on(resolve(device))
        self._file: bytes | None = os.path.abspath(_index_file(file))
        self._index = native.open_index(self.device._native, self._file)

    @classmethod
    def build(
        cls,
        file: StrPath | None = None,
        *,
        roots: Paths | None = None,
        lists: Paths | None = None,
        null_separated: bool = False,
        exclude: Paths = (),
        one_file_system: bool = False,
        device: DeviceLike = None,
    ) -> PathIndex:
        """Indexes folders and files of paths. `file` is replaced in one step, or left as it was."""
        if roots is None and lists is None:
            raise TypeError("name the folders to index in roots, or files of paths in lists")
        chosen, name = resolve(device), _index_file(file)
        sources = (_encoded(roots), _encoded(lists), bool(null_separated), _encoded(exclude))
        _run(
            chosen,
            lambda heard, stop: native.build_index(
                chosen._native, name, *sources, bool(one_file_system), heard, stop
            ),
        )
        return cls(name, device=chosen)

    @classmethod
    def from_paths(cls, paths: Paths, *, device: DeviceLike = None) -> PathIndex:
        """Indexes these paths in memory."""
        index = cls.__new__(cls)
        index._settle_on(resolve(device))
        index._file = None
        given = _as_list(paths)
        index._index = interruptible(lambda _: native.index_paths(index.device._native, given))
        return index

    def refresh(self) -> None:
        """Builds the file again from its sources, reading only the folders that have changed."""
        self._change([], [], [])

    def add(self, roots: Paths, *, exclude: Paths = ()) -> None:
        """Refreshes it with more folders, and with more exclusions for all of its sources."""
        self._change(_encoded(roots), [], _encoded(exclude))

    def remove(self, sources: Paths) -> None:
        """Refreshes it without these folders or lists."""
        self._change([], _encoded(sources), [])

    def watch(self) -> IndexWatcher:
        """Refreshes it, and then keeps it current for every reader, until the result is stopped."""
        return IndexWatcher(self.device, self._stored_file())

    def status(self) -> IndexStatus:
        """The file's sources, count and time, and whether any process is watching it."""
        return status_of(self._stored_file())

    def _stored_file(self) -> bytes:
        if self._file is None:
            raise ValueError("an index in memory has no sources to read again")
        return self._file

    def _change(self, added: list[bytes], removed: list[bytes], excluded: list[bytes]) -> None:
        device, file = self.device, self._stored_file()
        _run(
            device,
            lambda heard, stop: native.change_index(
                device._native, file, added, removed, excluded, heard, stop
            ),
        )
        self._index = native.open_index(device._native, file)

    def search(
        self, query: QueryLike, *, limit: int | None = None, ranked: bool | None = None
    ) -> list[str]:
        """The matches in byte order or, if `ranked`, best first.

        Best is a match of the whole name, then of its start, then inside it, then the shorter path.
        A fuzzy query is ranked by default, and by its score.
        """
        index, wanted, most = self._usable(self._index), _as_query(query), _limit(limit)
        by_rank = wanted._is_fuzzy if ranked is None else bool(ranked)
        return _decoded(
            _run(
                self.device,
                lambda heard, stop: index.search(_compiled(wanted, heard), most, by_rank, stop),
            )
        )

    def count(self, query: QueryLike) -> int:
        index, wanted = self._usable(self._index), _as_query(query)
        return _run(self.device, lambda heard, _: index.count(_compiled(wanted, heard)))

    def __len__(self) -> int:
        return self._index.size()

    def __reduce__(self) -> tuple[object, tuple[bytes | list[str], Device]]:
        return _restore, (self._file or self.search(Query()), self.device)


def _restore(source: bytes | list[str], device: Device) -> PathIndex:
    if isinstance(source, bytes):
        return PathIndex(source, device=device)
    return PathIndex.from_paths(source, device=device)


def _run(device: Device, work: Callable[[native.Warnings, native.Stop], _Result]) -> _Result:
    heard = native.Warnings()
    result = interruptible(lambda stop: work(heard, stop))
    warn(heard.take())
    device._issue_warnings()
    return result


def _as_query(query: QueryLike) -> Query:
    return query if isinstance(query, Query) else Query(*listed(query))


def _compiled(query: Query, heard: native.Warnings) -> native.PathQuery:
    return native.make_query(*query._arguments, *query._file_arguments, heard)


def _optional_whole(name: str, value: int | None) -> int | None:
    return None if value is None else whole(name, value)


def _microseconds(name: str, when: When | None) -> int | None:
    if when is None:
        return None
    if isinstance(when, datetime):
        when = when.timestamp()
    elif isinstance(when, timedelta):
        when = time.time() - when.total_seconds()
    elif not isinstance(when, numbers.Real):
        raise TypeError(f"{name} must be a datetime, a timedelta or seconds, not {when!r}")
    if not abs(when) < 2**43:
        raise ValueError(f"{name} is {when} seconds from 1970, which no file's time can be")
    return round(when * 1_000_000)


def _encoded(paths: Paths | None) -> list[bytes]:
    return [] if paths is None else [path_bytes(path) for path in listed(paths)]


def _as_list(paths: Paths | None) -> bytes:
    # An empty entry first, so that no path is taken for a byte order mark.
    return b"\0".join([b"", *_encoded(paths)])


def _decoded(text: bytes) -> list[str]:
    return os.fsdecode(text).split("\0")[:-1]


def _limit(limit: int | None) -> int:
    return UINT64_MAX if limit is None else whole("limit", limit)


def _index_file(file: StrPath | None) -> bytes:
    return native.default_index_file() if file is None else path_bytes(file)
