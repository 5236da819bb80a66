"""The three ways in which a call ends without an output."""


class CaseError(ValueError):
    """Input that cannot be used: malformed, ambiguous or past a limit."""


class Refused(Exception):
    """The runtime rejects the call, or has no such option."""


class NotMirrored(Refused):
    """Padscope has no rule for the call, although the real library may run it."""


class Undefined(Exception):
    """The runtime accepts the call and then divides by zero, fails an assertion or strays."""


def refuse_if(condition: object, reason: str) -> None:
    if condition:
        raise Refused(reason)
