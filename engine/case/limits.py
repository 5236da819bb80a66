"""What Padscope takes on. Every entry checks these before it spends memory."""

from typing import NamedTuple

from .errors import CaseError


class Limit(NamedTuple):
    most: int
    unit: str

    def check(self, amount: int, subject: str) -> None:
        if amount > self.most:
            raise CaseError(
                f"{subject} comes to {amount:,}, past the limit of {self.most:,} {self.unit}."
            )


ELEMENTS = Limit(2**25, "elements in a tensor")
EXTENT = Limit(2**20, "for a stride, dilation, pad, tile or offset")
WINDOW_TAPS = Limit(2**16, "taps in a window")
WINDOW_TERMS = Limit(2**22, "values read for one output pixel")
TAPS = Limit(2**25, "taps in a layer")
WORK = Limit(2**35, "multiply-adds in a layer")
TENSOR_BYTES = Limit(2**28, "bytes in a tensor file")
TEXT_BYTES = Limit(2**28, "bytes of text")
TEXT_VALUES = Limit(2**25, "values in a text")
LINES = Limit(2**20, "lines of text")
JSON_PARTS = Limit(2**21, "lists, objects and strings in a JSON text")
CASES = Limit(2**16, "cases in a file")
ARRAYS = Limit(2**12, "separate arrays in a file")
MODEL_BYTES = Limit(2**29, "bytes in a model file")
MODEL_NODES = Limit(2**16, "nodes in a model")
MODEL_TAPS = Limit(2**30, "taps along the axes of all a model's layers")
MODEL_LOOKUPS = Limit(
    2**25, "rows, columns and planes that a model resizes, slices, joins or pools whole"
)
PATH_STEPS = Limit(2**30, "additions to count the paths to a layer")
CHANGES = Limit(8, "changes in `as_if`")
LOOP_LINES = Limit(24, "changed lines of a loop")
FORMULA_LENGTH = Limit(400, "characters in a formula")
LOOP_DEPTH = Limit(128, "levels of nesting in all the formulas of a loop")
LOOP_TURNS = Limit(2**22, "turns of a changed loop that are worked out at once")
LOOP_WORK = Limit(2**29, "multiply-adds in a changed loop")
TABLE_TERMS = Limit(2**20, "terms in a table that was read out")
NESTING = Limit(32, "levels of nesting")
LINK_LENGTH = Limit(30_000, "characters in a link")
DRAWN_STEPS = Limit(2**16, "iterations along one axis of a drawn access window")
FILTERED_ELEMENTS = Limit(2**21, "elements for the box filter of an access window")
LESSON_BYTES = Limit(2**16, "bytes in a lesson")
LESSON_LINE = Limit(2_000, "characters on a line of a lesson")
LESSON_ELEMENTS = Limit(2**18, "elements or taps in a lesson's case")
LESSON_WORK = Limit(2**27, "multiply-adds in a lesson's case")
LESSON_FILES = Limit(100, "lessons in a folder")
