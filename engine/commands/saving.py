"""Writing a command's files without losing any of the user's.

Padscope knows a file that it wrote, and that nobody has changed since, by a seal: the last digits
of the file's modification time are a checksum of its name and contents. That needs no second file
and no change to any format. A file system with coarse times drops the seal, which errs on the
safe side.
"""

import hashlib
import os
import shutil
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..case.errors import CaseError

_ARGUMENTS_READ = ("file", "input", "weights", "observed")
_STANDARD_INPUT = 0

# A seal sets a file's time back by less than a command takes to start, so `make` is not misled.
_SEAL_NANOSECONDS = 10**8
_TICK_NANOSECONDS = 100  # the finest that Windows keeps


def add_force_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="also overwrite a file that was edited, or that Padscope did not write",
    )


def save(files: Mapping[Path, bytes], arguments: Namespace, make_folder: bool = False) -> None:
    """Nothing is replaced until every file is checked, and written in full beside its place."""
    for path, data in files.items():
        with _writing(path):
            _check_replaceable(path, data, arguments)
    with ExitStack() as cleanup:
        drafts = {}
        for path, data in files.items():
            with _writing(path):
                if make_folder:
                    path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists() and not _holds_data(path):
                    path.write_bytes(data)  # a device or a pipe must stay what it is
                else:
                    drafts[path] = cleanup.enter_context(_draft(_target(path), data))
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(_target(path))


def _check_replaceable(path: Path, data: bytes, arguments: Namespace) -> None:
    if not _holds_data(path):
        return
    if any(os.path.samestat(path.stat(), read) for read in _files_read(arguments)):
        raise CaseError(f"{path} is a file that this command reads. Write to another place.")
    with path.open("r+b") as file:  # this also refuses a file that is write-protected
        digest = hashlib.file_digest(file, "sha256").digest()
    sealed = path.stat().st_mtime_ns % _SEAL_NANOSECONDS == _seal(_target(path), digest)
    if not (sealed or arguments.force or digest == hashlib.sha256(data).digest()):
        raise CaseError(
            f"{path} exists, and is not as Padscope left it. Pass --force to overwrite it."
        )


def _files_read(arguments: Namespace) -> Iterator[os.stat_result]:
    for name in filter(None, (getattr(arguments, key, None) for key in _ARGUMENTS_READ)):
        with suppress(OSError):  # it has gone since, so it cannot be overwritten
            yield os.fstat(_STANDARD_INPUT) if name == "-" else Path(name).stat()


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _target(path: Path) -> Path:
    """A link stays a link, and the file that it names is replaced."""
    return Path(os.path.realpath(path))


@contextmanager
def _draft(target: Path, data: bytes) -> Iterator[Path]:
    """A sealed file in the target's folder, from where a rename replaces the target in one step."""
    draft = target.with_name(f".padscope-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
        now, seal = time.time_ns(), _seal(target, hashlib.sha256(data).digest())
        with suppress(OSError):  # some file systems let nobody set a time
            os.utime(draft, ns=(now, now - (now - seal) % _SEAL_NANOSECONDS))
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _seal(target: Path, digest: bytes) -> int:
    checksum = int.from_bytes(hashlib.sha256(os.fsencode(target.name) + digest).digest())
    return checksum * _TICK_NANOSECONDS % _SEAL_NANOSECONDS


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CaseError(f"{path} cannot be written: {error.strerror}.") from None
