"""What a command tells its caller: its streams, its progress and its exit status."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import TextIOBase
from typing import TextIO, cast

from ..case.errors import CaseError
from ..case.words import printable
from ..core.progress import Progress, at_most_every

DIFFERS, UNUSABLE_INPUT, INCOMPLETE = 1, 2, 3
_PATIENCE_SECONDS = 1.0

# What a terminal obeys, the newline aside, and the marks that reorder the text around them.
_CONTROLS = (*range(10), *range(11, 32), *range(0x7F, 0xA0), *range(0x2028, 0x202F))
_CONTROLS_AS_SPACES = dict.fromkeys((*_CONTROLS, *range(0x2066, 0x206A)), " ")
_ASCII_SIGNS = {"−": "-", "×": "x", "÷": "/", "…": "...", "∞": "inf", "±": "+/-", "→": "->"}
_IN_ASCII = "padscope.in_ascii"


class OutputLost(Exception):
    """Standard output takes no more. It is no `OSError`, because argparse would swallow that."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"Standard output cannot be written: {cause.strerror}.")
        self.reader_left = isinstance(cause, BrokenPipeError)


def complain(error: CaseError | OutputLost) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)


def progress_lines() -> Progress:
    """Long work tells on standard error how far it has come."""

    def tell(share: float, work: str) -> None:
        print(f"{share:4.0%} {printable(work)}", file=sys.stderr)

    return at_most_every(_PATIENCE_SECONDS, tell)


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Within it, `print` sends no control character, and works in any encoding."""
    # Python has None for a stream that the shell has closed.
    sys.stdin = sys.stdin or _closed_stream("r")
    output = _Guarded(sys.stdout or _closed_stream("w"), essential=True)
    messages = _Guarded(sys.stderr or _closed_stream("w"), essential=False)
    with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, messages)):
        yield


class _Guarded(TextIOBase):
    def __init__(self, stream: TextIO, essential: bool) -> None:
        self._stream, self._essential = stream, essential

    def write(self, text: str) -> int:
        shown = text.translate(_CONTROLS_AS_SPACES)
        if not shown.isascii():
            encoding = self._stream.encoding or "utf-8"
            shown = shown.encode(encoding, _IN_ASCII).decode(encoding)
        with self._failing():
            self._stream.write(shown)
        return len(text)

    def flush(self) -> None:
        with self._failing():
            self._stream.flush()

    def close(self) -> None:
        """The stream outlives this wrapper, so dropping the wrapper must not touch it."""

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Otherwise Python tries the same bytes again when it exits, and prints that failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._essential:
                raise OutputLost(error) from None


def _closed_stream(mode: str) -> TextIO:
    """It is open for the other direction only, so each use fails as it would on a closed one."""
    descriptor = os.open(os.devnull, os.O_WRONLY if mode == "r" else os.O_RDONLY)
    return cast(TextIO, os.fdopen(descriptor, mode, encoding="utf-8", closefd=False))


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """Spell out what an encoding lacks. A plain escape would turn −5 into \\u22125."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(str.maketrans(_ASCII_SIGNS))
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(_IN_ASCII, _in_ascii)
