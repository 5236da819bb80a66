"""What the commands share in reporting errors and writing files."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ..errors import CaseError
from ..words import printable

UNUSABLE_INPUT = 2


def complain(error: CaseError) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)


def write_files(folder: Path, contents: Mapping[str, bytes], overwrite: bool) -> list[Path]:
    """A file that differs may hold what the user filled in, so it is kept unless told."""
    files = {folder / name: data for name, data in contents.items()}
    try:
        for path, data in files.items():
            if not overwrite and path.exists() and path.read_bytes() != data:
                raise CaseError(f"{path} exists and differs. Pass --force to overwrite it.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            path.write_bytes(data)
    except OSError as error:
        raise CaseError(f"{error.filename} cannot be written: {error.strerror}.") from None
    return list(files)
