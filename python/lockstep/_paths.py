"""Path search, in folders, lists and indexes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, TypeVar

import lockstep._native as native
from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._errors import UINT64_MAX, StrPath, listed, one_of, path_bytes, warn, whole
from lockstep._interrupts import interruptible

Paths: TypeAlias = StrPath | Iterable[StrPath]
_Result = TypeVar("_Result")


class Query:
    """What a path must match: every pattern, and every other condition that is set.

    With the default `syntax`, a pattern is a substring, unless ``*``, ``?`` or ``[...]`` makes it
    a glob over the whole path. "fixed" takes it as it is; "regex" and "basic_regex" are POSIX's.
    `exclude` holds names or globs, each ruling out all below it, and `extensions` the endings
    allowed. `basename` looks at the last part only, and `existing` asks the file system.
    """

    def __init__(
        self,
        *patterns: StrPath,
        syntax: Literal["glob", "fixed", "regex", "basic_regex"] = "glob",
        ignore_case: bool = False,
        ignore_accents: bool = False,
        basename: bool = False,
        exclude: Paths = (),
        extensions: Paths = (),
        type: Literal["any", "file", "folder"] = "any",
        existing: bool = False,
    ) -> None:
        is_fixed = one_of("syntax", syntax, ("fixed", *native.PatternSyntax.__members__)) == "fixed"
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


QueryLike: TypeAlias = Query | Paths


def find(
    query: QueryLike,
    *,
    roots: Paths | None = None,
    lists: Paths | None = None,
    paths: Paths | None = None,
    null_separated: bool = False,
    limit: int | None = None,
    device: DeviceLike = None,
) -> list[str]:
    """Each matching path once, in the order first met.

    `query` is a pattern, several that must all match, or a `Query`. It searches below the folders
    in `roots`, then the files of paths in `lists`, then `paths` themselves; given none of them, the
    default index. Bytes that are not UTF-8 come back as ``os.fsdecode`` gives them.
    """
    if roots is None and lists is None and paths is None:
        return PathIndex(device=device).search(query, limit=limit)
    chosen = resolve(device)
    arguments = (_compiled(query), _encoded(roots), _encoded(lists), bool(null_separated))
    given, most = _as_list(paths), _limit(limit)
    return _decoded(
        _run(
            chosen,
            lambda heard, stop: native.find(chosen._native, *arguments, given, most, heard, stop),
        )
    )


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
        if (file := self._file) is None:
            raise ValueError("an index in memory has no sources to read again")
        device = self.device
        _run(device, lambda heard, stop: native.refresh_index(device._native, file, heard, stop))
        self._index = native.open_index(device._native, file)

    def search(
        self, query: QueryLike, *, limit: int | None = None, ranked: bool = False
    ) -> list[str]:
        """The matches in byte order or, if `ranked`, best first.

        Best is a match of the whole name, then of its start, then inside it, then the shorter path.
        """
        index, compiled, most = self._usable(self._index), _compiled(query), _limit(limit)
        return _decoded(
            interruptible(lambda stop: index.search(compiled, most, bool(ranked), stop))
        )

    def count(self, query: QueryLike) -> int:
        index, compiled = self._usable(self._index), _compiled(query)
        return interruptible(lambda _: index.count(compiled))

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


def _compiled(query: QueryLike) -> native.PathQuery:
    return native.make_query(
        *(query if isinstance(query, Query) else Query(*listed(query)))._arguments
    )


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
