"""A lesson ready to show: checked, with every placeholder and answer worked out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite

from ...access.access_window import configure
from ...case import limits
from ...case.access_case import AccessCase
from ...case.errors import CaseError, Refused, Undefined
from ...case.schema import Json
from ...core.progress import checkpoint
from ...readers.cases import parse_case
from ...readers.files import decode
from .example import Example, rank_of
from .facts.fact import Secret, Size
from .lesson_file import LessonFile, Picture, StepFile, load_toml
from .placeholders import Examples, filled, look_up, variant_named


@dataclass(frozen=True)
class Question:
    text: str
    answer: float | Size
    explanation: str
    secret: Secret

    def accepts(self, prediction: Sequence[float]) -> bool:
        """A whole number must be exact; a fraction needs two decimals, or more if it is tiny."""
        if isinstance(self.answer, Size):
            return tuple(prediction) == self.answer
        slack = 0 if self.answer % 1 == 0 else min(0.01, abs(self.answer) / 20)
        return abs(prediction[0] - self.answer) <= slack


@dataclass(frozen=True)
class LessonStep:
    title: str
    text: str
    example: Example
    picture: Picture
    against: Example | None  # drawn beside the example, in place of the picture
    question: Question | None


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    steps: tuple[LessonStep, ...]
    source: str  # the file's text


def read_lesson(data: bytes | str) -> Lesson:
    limits.LESSON_BYTES.check(len(data), "The lesson")
    return _lesson(decode(data))


@lru_cache(maxsize=32)
def _lesson(source: str) -> Lesson:
    file = LessonFile.parse(load_toml(source))
    steps, store = [], _ExampleStore()
    for number, given in enumerate(file.step, 1):
        with _at(f"Step {number}"):
            steps.append(_step(StepFile.parse(given), file.case, store))
    return Lesson(file.title, file.summary or "", tuple(steps), source)


class _ExampleStore:
    """Steps and variants that state the same example share it, and all that it has worked out."""

    def __init__(self) -> None:
        self._examples: dict[object, Example] = {}

    def example(self, case: Json, pin: tuple[int, ...], original: Example | None = None) -> Example:
        checkpoint()
        key = repr(case), pin, original
        if key not in self._examples:
            parsed = parse_case(case)
            position = pin * rank_of(parsed) if len(pin) == 1 else pin
            self._examples[key] = Example(parsed, position, original)
        return self._examples[key]


def _step(file: StepFile, lesson_case: Json, store: _ExampleStore) -> LessonStep:
    with _at("case"):
        case = _changed(lesson_case, file.case)
        example = store.example(case, file.pin)
        _check_picture(example, file.picture)
    examples = {"": example}
    for name, changes in file.variants.items():
        with _at(f"variants.{name}"):
            examples[name.lower()] = store.example(_changed(case, changes), file.pin, example)
    against = None
    if file.against:
        with _at("against"):
            against = variant_named(file.against.lower(), examples)
            _check_pair(example, against)
    with _at("text"):
        text = filled(file.text, examples)
    return LessonStep(file.title, text, example, file.picture, against, _question(file, examples))


def _changed(case: Json, changes: Json) -> Json:
    """Each key replaces the one before it. A change of operator starts afresh."""
    changes = {key.lower(): value for key, value in changes.items()}
    kept = {} if "op" in changes else {key.lower(): value for key, value in case.items()}
    return kept | changes


def _check_picture(example: Example, picture: Picture) -> None:
    if isinstance(example.case, AccessCase):
        if picture != "window":
            raise CaseError("an access_window case has a picture of its own; leave picture out")
        configure(example.case)
        return
    plan = example.window.whole
    convolves, plain_2d = (
        plan.operator.weighted,
        plan.rank == 2 and not (plan.dilated or plan.adaptive),
    )
    needs = {
        "convolution": ("a convolution", convolves),
        "im2col": ("a convolution", convolves),
        "pooling": ("a pool", not convolves),
        "bounds": ("a 2-D pool with a kernel and without dilation", not convolves and plain_2d),
        "indirection": ("runtime 'xnnpack'", plan.buffer is not None),
        "zero_pointer": ("runtime 'xnnpack'", plan.buffer is not None),
    }
    needed, met = needs.get(picture, ("", True))
    if not met:
        raise CaseError(f"the picture {picture!r} needs {needed}")


def _check_pair(example: Example, variant: Example) -> None:
    first, second = example.window.whole.case, variant.plan.case
    if first.channels_last_input.shape != second.channels_last_input.shape:
        raise CaseError("both sides share one input on the board, so its shape cannot change")


def _question(file: StepFile, examples: Examples) -> Question | None:
    if not (file.question and file.answer and file.explanation):
        if file.question or file.answer or file.explanation:
            raise CaseError("question, answer and explanation go together; one is missing")
        return None
    with _at("answer"):
        fact, answer = look_up(file.answer.strip("{}"), examples)
        if isinstance(answer, str) or not (isinstance(answer, Size) or isfinite(answer)):
            raise CaseError(f"a learner can predict a finite number or a size, not {answer}")
    with _at("question"):
        text = filled(file.question, examples)
    with _at("explanation"):
        return Question(text, answer, filled(file.explanation, examples), fact.secret)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (CaseError, Refused, Undefined) as problem:
        raise CaseError(f"{place}: {problem}") from None
