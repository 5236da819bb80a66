"""What a failed check raises. It is apart from the rest so that `import engine` stays quick."""

from typing import Any


class Mismatch(AssertionError):
    """A kernel is wrong on `case`, which is as small as it could be made."""

    def __init__(self, message: str, case: dict[str, Any], diagnosis: dict[str, Any]) -> None:
        super().__init__(message, case, diagnosis)  # all of them, so that it can be pickled
        self.case, self.diagnosis = case, diagnosis

    def __str__(self) -> str:
        return str(self.args[0])
