"""A kernel in a program of the user's. It is started anew for each case, so it may crash."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..case import Case
from ..case.errors import CaseError
from ..case.schema import Array
from ..core.plan import Plan
from ..diagnosis.calling.kernel import CalledKernel, KernelFailed
from ..diagnosis.hypothesis import intent_of
from .c_protocol import Exchange

_LAST_WORDS = 400  # bytes of standard error
_SHORTEST_PATIENCE = 0.3


class ProgramKernel(CalledKernel):
    takes_all = True

    def __init__(
        self, command: Sequence[str], folder: Path, timeout: float, adaptive: bool
    ) -> None:
        """The folder is for the files that pass between the two."""
        self.named = frozenset(["input", "output_size"] if adaptive else ["input"])
        self._command, self._folder = command, folder
        self._timeout = self._patience = timeout
        self._slowest = 0.0

    def compute(self, case: Case, plan: Plan) -> Array:
        exchange = Exchange(intent_of(case).plan.but(axes=plan.axes))
        request, reply, errors = (self._folder / name for name in ("request", "reply", "errors"))
        request.write_bytes(exchange.request)
        reply.unlink(missing_ok=True)
        status = self._run({"PADSCOPE_REQUEST": str(request), "PADSCOPE_REPLY": str(reply)}, errors)
        with errors.open("rb") as file:
            said = " ".join(file.read(_LAST_WORDS).decode(errors="replace").split())
        said = f" It said: {said}" * bool(said)
        if not (reply.exists() and (answer := reply.read_bytes())):
            raise CaseError(
                f"The program {_ending(status, self._timeout)} before it called padscope_check. "
                f"Write the header with --header, and see the example at its top.{said}"
            )
        exchange.check_header(answer)
        if status != 0:
            kind = "hang" if status is None else "crash"
            raise KernelFailed(kind, f"The program {_ending(status, self._timeout)}.{said}")
        return exchange.output(answer)

    def _run(self, variables: dict[str, str], errors: Path) -> int | None:
        """The exit status, or None if it had to be stopped."""
        started = time.monotonic()
        with errors.open("wb") as file:
            try:
                process = subprocess.Popen(
                    self._command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=file,
                    env=os.environ | variables,
                    start_new_session=True,
                )
            except OSError as error:
                raise CaseError(f"{self._command[0]} cannot be run: {error.strerror}.") from None
        try:
            status = process.wait(self._patience)
            self._slowest = max(self._slowest, time.monotonic() - started)
            return status
        except subprocess.TimeoutExpired:
            # Shrinking meets the same hang many times, on ever smaller cases.
            shorter = max(_SHORTEST_PATIENCE, 10 * self._slowest or self._timeout / 4)
            self._patience = min(self._timeout, shorter)
            return None
        finally:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With whatever it has started, since the program may be a script or an emulator."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
        process.wait()


def _ending(status: int | None, timeout: float) -> str:
    if status is None:
        return f"hung (--timeout is {timeout:g} s)"
    if status < 0:
        return f"crashed ({signal.strsignal(-status) or f'signal {-status}'})"
    return f"exited with status {status}"
