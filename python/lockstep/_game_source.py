"""A game's header, and the user's files that it includes."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import dataclass
from pathlib import Path

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)


@dataclass(frozen=True)
class GameSource:
    """The text of each file, by its path from `folder`. The first is the header."""

    folder: str
    files: dict[str, bytes]

    @staticmethod
    def read(header: str) -> GameSource:
        folder, name = os.path.split(os.path.abspath(header))
        files: dict[str, bytes] = {}
        pending = [name]
        while pending:
            name = pending.pop()
            text = files[name] = _as_utf8(Path(folder, name).read_bytes())
            for included in map(os.fsdecode, _INCLUDE.findall(text)):
                path = os.path.join(folder, os.path.dirname(name), included)
                # Any other is one of the dialect's, or an error that the compiler will explain.
                if os.path.isfile(path) and os.path.relpath(path, folder) not in files:
                    pending.append(os.path.relpath(path, folder))
        return GameSource(folder, files)

    @property
    def header(self) -> str:
        return next(iter(self.files))

    def write_under(self, root: Path) -> Path:
        """Copies that compilers report as the originals. Returns the header's."""
        depth = max(Path(name).parts.count("..") for name in self.files)
        folder = root.joinpath("source", *["up"] * depth)
        folder.mkdir(parents=True)
        for name, text in self.files.items():
            original = os.fsencode(os.path.normpath(os.path.join(self.folder, name)))
            copy = Path(os.path.normpath(folder / name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(b'#line 1 "%s"\n%s\n' % (re.sub(rb'["\\\n]', b"?", original), text))
        return folder / self.header


def _as_utf8(data: bytes) -> bytes:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16").encode()
    return data.removeprefix(codecs.BOM_UTF8)
