"""One plain spelling for a print: no prompts, timestamps or comments, and no abbreviations."""

import re
import unicodedata
import warnings

from ...case import limits
from ...case.errors import CaseError

_DATE = r"\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?"
_TIME = r"\d{1,2}:\d\d:\d\d(?:[.,:]\d{3,9})*+(?:Z|[-+]\d\d:?\d\d| [AP]M)?"
_AFTER_TIME = r"(?: ->| +\d+ +\d+ [VDIWE] | +\d+ \S+\])?"  # of Arduino, logcat and glog
_CHARACTER = r"'(?:\\\w{1,3}|\\?.)'"
# Each pattern is looked for only where the text has its clue, as a large text has none of them.
_REWRITES = [
    (clue, re.compile(pattern, re.M), replacement)
    for clue, pattern, replacement in (
        ("\r", r"\r\n?", "\n"),
        ("\x1b", r"\x1b\[[0-9;]*+[A-Za-z]", ""),
        ("```", r"^ *+```.*", ""),
        ("Traceback (", r"^Traceback \(.*\n(?: .*\n)*+.*", ""),
        ("sep=", r"\A\"?sep=.\"?$", ""),
        (":", rf"^[ \t]*+(?:[IWEF]\d{{4}} )?\[?(?:{_DATE}[ T])?{_TIME}\]?{_AFTER_TIME}", ""),
        ("[", r"^\[ *+\d++\.\d{3,}+\] ", ""),
        (" (", r"^[IWEDV] \(\d++\) ", ""),
        (">", r"^(?:>>>?|julia>) .*|<inf>| <\w++(?:\+\d++)?>(?=:)", ""),
        ("db) ", r"^\((?:gdb|lldb|i?[Pp]db)\) .*", ""),
        ("]:", r"^In \[\d+\]:.*|^Out ?\[\d+\]:", ""),
        ("Which is:", r"\n *+Which is:", " ="),  # GoogleTest names an array on the line above.
        ("/*", r"/\*(?s:.*?)(?:\*/|\Z)", " "),
        ("//", r"(?<!:)//.*", ""),
        ("\\\n", r"\\$", ""),
        ("#", r"(?<=[\d,\])])[ \t]++# .*|^# ", ""),
        ("(", r"\((?:\w+_t|(?:un)?signed char|char|float|int|half|__fp16)\) ?(?=[-+.\d])", ""),
        ("(", r"\b(?:np\.\w++|tensor)\(([-+.\w]++)(?:, \w+=[^(),]++)*+\)", r"\1"),
        ("nan(", r"nan\(\w*+\)", "nan"),
        # Debuggers and logs repeat a number as a character or in hex.
        (" '", rf"(?<=\d) {_CHARACTER}", ""),
        ("(0x", r"(?<=\d) \(0x\w++\)", ""),
        ("'", r"(?<=\d)'(?=\d{3})", ""),
        # A name may follow its number, and NumPy's assertions used to call the two sides x and y.
        (" (", r"(?<![^\s:])([-+.\d][-+.\w]*+) \(([A-Za-z]++)\)", r"\2=\1"),
        (" x: array", r"^(E? *+)x(?=: array)", r"\1actual"),
        (" y: array", r"^(E? ++)y(?=: array)", r"\1desired"),
        # Julia and Fortran have letters of their own for an exponent.
        ("f", r"(\.\d++)f(?=[-+]?\d)", r"\1e"),
        ("D", r"(\.\d++)D(?=[-+]?\d)", r"\1e"),
        # Lists that touch each other are the rows of one array.
        ("][", r"(?<=\w=)(?=\[[^=\n]*?\]\[)[-+.\w \[\]]++$", r"[\g<0>]"),
        # R heads its columns and planes as MATLAB does, in other words.
        ("[,", r"^ *+\[,(\d++)\](?: *+\[,(\d++)\])*+ *+$", r"Columns \1 to \2"),
        (", , ", r"^, , ([\d, ]++)$", r"(:,:,\1) ="),
    )
]
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "∞": "inf", "“": '"', "”": '"', "‘": "'", "’": "'"}
    | dict.fromkeys("…⋮⋯⋱", "...")
    | dict.fromkeys(map(chr, [*range(0x239B, 0x23AE), *range(0x2500, 0x2580)]), " ")  # frames
)
_STRING = rf'"(?:\\.|[^"\\\n])*+"?|{_CHARACTER}|<incomplete sequence [^>\n]*+>'
_REPEATED = re.compile(r"(\{[^{}]*+\}|(?<![-+.\w])[-+.\w]++) <repeats (\d{1,12}) times>")


def uncluttered(text: str) -> str:
    text = re.sub(r"(?m)(?<=\d = )[\"'].*|(?<=\] = )'.*", _as_bytes, text) if "= " in text else text
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\u202f\u2009](?=\d{3})", "", text)
        # This goes letter by letter, as normalizing can make one character into eighteen.
        plain = {ord(one): unicodedata.normalize("NFKC", one) for one in set(text)}
        text = text.translate({code: one for code, one in plain.items() if len(one) == 1})
        text = text.translate(_TYPOGRAPHY)
    for clue, pattern, replacement in _REWRITES:
        if clue in text:
            text = pattern.sub(replacement, text)
    return _with_repeats_written_out(text)


def _as_bytes(line: re.Match[str]) -> str:
    """Debuggers show 8-bit values as the characters of C strings."""

    def numbers(string: re.Match[str]) -> str:
        escaped = string[0][1:-1] if string[0][0] != "<" else string[0][:-1].split(" ", 2)[2]
        try:
            with warnings.catch_warnings(action="error"):
                data = escaped.encode().decode("unicode_escape").encode("latin-1")
        except (UnicodeError, DeprecationWarning):
            raise CaseError("A string has an escape that stands for no byte.") from None
        return ", ".join(map(str, data))

    values = re.sub(_STRING, numbers, line[0])
    return values if re.fullmatch(_CHARACTER, line[0].strip()) else f"{{{values}}}"


def _with_repeats_written_out(text: str) -> str:
    while " <repeats " in text and (repeats := _REPEATED.findall(text)):
        values = sum((part.count(",") + 1) * int(times) for part, times in repeats)
        limits.TEXT_VALUES.check(values + text.count(","), "With its repeats, the text")
        length = sum(len(part) * int(times) for part, times in repeats)
        limits.TEXT_BYTES.check(len(text) + length, "With its repeats, the text")
        text = _REPEATED.sub(lambda one: ", ".join([one[1]] * int(one[2])), text)
    return text
