"""One plain spelling for a print: no prompts, timestamps or comments, and no abbreviations."""

import re
import unicodedata

from . import debuggers

_DATE = r"\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?"
_TIME = r"\d{1,2}:\d\d:\d\d(?:[.,:]\d{3,9})*+(?!:\d)(?:Z|[-+]\d\d:?\d\d| [AP]M)?"
_AFTER_TIME = r"(?: ->| +\d+ +\d+ [VDIWE] | +\d+ \S+\])?"  # of Arduino, logcat and glog
# A pattern is tried only where a quick search finds its clue. Most large texts have none.
_REWRITES = (
    (r"\r", r"\r\n?", "\n"),
    (r"\x1b", r"\x1b\[[0-9;]*+[A-Za-z]", ""),
    # Prompts, and what else an editor or a terminal adds.
    ("```", r"^ *+```.*", ""),
    ("Traceback ", r"^Traceback \(.*\n(?: .*\n)*+.*", ""),
    ("sep=", r"\A\"?sep=.\"?$", ""),
    (">", r"^(?:>>>?|julia>) .*|<inf>| <\w++(?:\+\d++)?>(?=:)", ""),
    (r"db\) ", r"^\((?:gdb|lldb|i?[Pp]db)\) .*", ""),
    (r"In \[|Out ?\[", r"^In \[\d+\]:.*|^Out ?\[\d+\]:", ""),
    # Timestamps.
    (r":\d\d:", rf"^[ \t]*+(?:[IWEF]\d{{4}} )?\[?(?:{_DATE}[ T])?{_TIME}\]?{_AFTER_TIME}", ""),
    (r":\d\d:", rf"(?<=\w ){_TIME}(?= )", "at"),
    (r"\.\d++\] ", r"^\[ *+\d++\.\d{3,}+\] (?!\[ *+[-\d])", ""),
    (r" \(", r"^[IWEDV] \(\d++\) ", ""),
    # Comments and continued lines.
    (r"/\*", r"/\*(?s:.*?)(?:\*/|\Z)", " "),
    ("//", r"(?<!:)//.*", ""),
    (r"\\\n", r"\\$", ""),
    ("#", r"(?<=[\d,\])])[ \t]++# .*|^#[#>]? ", ""),
    # Casts and wrappers around a number.
    (r"\(\D", r"\((?:\w+_t|(?:un)?signed char|char|float|int|half|__fp16)\) ?(?=[-+.\d])", ""),
    (r"np\.|tensor\(", r"\b(?:np\.\w++|tensor)\(([-+.\w]++)(?:, \w+=[^(),]++)*+\)", r"\1"),
    (r"nan\(", r"nan\(\w*+\)", "nan"),
    # Debuggers and logs repeat a number as a character or in hex, and C++ groups its digits.
    (" '", rf"(?<=\d) {debuggers.CHARACTER}", ""),
    (r"\(0x", r"(?<=\d) \(0x\w++\)", ""),
    ("'", r"(?<=\d)'(?=\d{3})", ""),
    # Names that stand elsewhere: on the line above in GoogleTest, after the number, or as the x
    # and y of NumPy's older assertions.
    ("Which is:", r"\n *+Which is:", " ="),
    (r" \(\D", r"(?<![^\s:])([-+.\d][-+.\w]*+) \(([A-Za-z]++)\)", r"\2=\1"),
    (" x: array", r"^(E? *+)x(?=: array)", r"\1actual"),
    (" y: array", r"^(E? ++)y(?=: array)", r"\1desired"),
    # Julia and Fortran have letters of their own for an exponent.
    ("[fD]", r"(\.\d++)[fD](?=[-+]?\d)", r"\1e"),
    # Lists that touch each other are the rows of one array.
    (r"=\[", r"(?<=\w=)(?=\[[^=\n]*?\]\[)[-+.\w \[\]]++$", r"[\g<0>]"),
    # R heads its columns and planes as MATLAB does, in other words.
    (r"\[,", r"^ *+\[,(\d++)\](?: *+\[,(\d++)\])*+ *+$", r"Columns \1 to \2"),
    (", , ", r"^, , ([\d, ]++)$", r"(:,:,\1) ="),
)
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "∞": "inf", "“": '"', "”": '"', "‘": "'", "’": "'"}
    | dict.fromkeys("…⋮⋯⋱", "...")
    | dict.fromkeys(map(chr, [*range(0x239B, 0x23AE), *range(0x2500, 0x2580)]), " ")  # frames
)


def uncluttered(text: str) -> str:
    text = debuggers.with_strings_as_bytes(text)
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\u202f\u2009](?=\d{3})", "", text)
        # This goes letter by letter, as normalizing can make one character into eighteen.
        plain = {ord(one): unicodedata.normalize("NFKC", one) for one in set(text)}
        text = text.translate({code: one for code, one in plain.items() if len(one) == 1})
        text = text.translate(_TYPOGRAPHY)
    for clue, pattern, replacement in _REWRITES:
        if re.search(clue, text):
            text = re.sub(pattern, replacement, text, flags=re.M)
    return debuggers.without_member_indices(debuggers.with_repeats_written_out(text))
