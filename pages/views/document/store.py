"""Keeps the parts of documents that are too large for an address, under names nobody can guess."""

import os
import re
import secrets
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock

MOST_BYTES_IN_MEMORY, MOST_BYTES_ON_DISK = 2**30, 2**31
_LEAST_BYTES = 2**16  # each part counts as at least this, which also bounds their number
_NAME = re.compile(r"[0-9a-f]{32}\.[a-z]{1,8}")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def new_name(kind: str) -> str:
    """The kind is part of the name, so that an upload cannot pass for something we wrote."""
    return f"{secrets.token_hex(16)}.{kind}"


def folder_for(host: str | None, chosen: str | None) -> Path | None:
    """Other people's data is written to disk only if the host has asked for that."""
    if chosen:
        return Path(chosen) / "parts"
    if host not in _LOOPBACK:
        return None
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "padscope/parts"


class PartStore:
    """When it is full, the part that was used longest ago goes. It has no way to list its names."""

    def __init__(self, folder: Path | None = None, most_bytes: int | None = None) -> None:
        self._lock = Lock()
        self._sizes: OrderedDict[str, int] = OrderedDict()  # the longest unused comes first
        self._in_memory: dict[str, bytes] = {}
        self._folder: Path | None = None
        if folder:
            with suppress(OSError):  # without a folder, parts still last as long as the server
                self._take_over(folder)
        self._most = most_bytes or (MOST_BYTES_ON_DISK if self._folder else MOST_BYTES_IN_MEMORY)

    def touch(self, name: str) -> bool:
        """Whether the part is here. If so, it now counts as the most recently used."""
        with self._lock:
            if name not in self._sizes:
                return False
            self._sizes.move_to_end(name)
            if self._folder and name not in self._in_memory:
                try:
                    os.utime(self._folder / name)
                except OSError:
                    return False
            return True

    def get(self, name: object, kind: str) -> bytes | None:
        """The name may come from anyone."""
        if not (isinstance(name, str) and _NAME.fullmatch(name) and name.endswith(f".{kind}")):
            return None
        self.touch(name)
        if self._folder:
            with suppress(OSError):
                return (self._folder / name).read_bytes()
        return self._in_memory.get(name)

    def put(self, name: str, data: bytes) -> None:
        written = self._write(name, data)
        with self._lock:
            if not written:
                self._in_memory[name] = data
            self._sizes[name] = max(len(data), _LEAST_BYTES)
            excess = sum(self._sizes.values()) - self._most
            while excess > 0:
                excess -= self._drop(next(iter(self._sizes)))

    def discard(self, name: str) -> None:
        with self._lock:
            self._drop(name)

    def _take_over(self, folder: Path) -> None:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        found = {path.name: path.stat() for path in folder.iterdir() if _NAME.fullmatch(path.name)}
        for name in sorted(found, key=lambda name: found[name].st_mtime_ns):
            self._sizes[name] = max(found[name].st_size, _LEAST_BYTES)
        self._folder = folder

    def _write(self, name: str, data: bytes) -> bool:
        """A part gets its name only once it is whole. Only its owner may read the file."""
        if self._folder:
            with suppress(OSError), NamedTemporaryFile(dir=self._folder) as file:
                file.write(data)
                file.flush()
                os.link(file.name, self._folder / name)
                return True
        return False

    def _drop(self, name: str) -> int:
        self._in_memory.pop(name, None)
        if self._folder:
            with suppress(OSError):
                (self._folder / name).unlink()
        return self._sizes.pop(name, 0)
