"""A lesson ready to show: checked, with every placeholder and answer worked out."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite

from ...case import limits
from ...case.access_case import AccessCase
from ...case.errors import CaseError, Refused, Undefined
from ...case.schema import Json
from ...core.progress import checkpoint
from ...diagnosis.loop.listing import ListedLine
from ...readers.cases import parse_case
from ...readers.files import decode
from .example import Example, rank_of
from .facts.fact import LineNumber, Size
from .facts.loop import changed_line
from .lesson_file import LessonFile, Picture, StepFile, load_toml
from .placeholders import Examples, filled, look_up, variant_named
from .question import Question


@dataclass(frozen=True)
class LessonStep:
    title: str
    text: str
    example: Example
    picture: Picture
    against: Example | None  # drawn beside the example, in place of the picture
    question: Question | None
    loop: tuple[ListedLine, ...]  # empty unless the step lists it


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
            step = StepFile.parse(given)
        _check_shared_case(file.case, step, number, store)
        with _at(f"Step {number}"):
            steps.append(_step(step, file.case, store))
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


def _check_shared_case(case: Json, file: StepFile, number: int, store: _ExampleStore) -> None:
    """`[case]` may be only a part of a case, so it is blamed only for what a step inherits."""
    problem = _problem_of(_changed(case, file.case), store)
    if case and problem and problem == _problem_of(case, store):
        raise CaseError(f"[case], as step {number} uses it: {problem}")


def _problem_of(case: Json, store: _ExampleStore) -> str | None:
    try:
        store.example(case, (0,)).check()
    except (CaseError, Refused, Undefined) as problem:
        return str(problem)
    return None


def _step(file: StepFile, lesson_case: Json, store: _ExampleStore) -> LessonStep:
    with _at("case"):
        case = _changed(lesson_case, file.case)
        example = store.example(case, file.pin)
        example.check()
    _check_picture(example, file.picture)
    examples = {"": example}
    for name, changes in file.variants.items():
        with _at(f"variants.{name}"):
            variant = store.example(_changed(case, changes), file.pin, example)
            # A text may quote the sizes of an access_window case that cannot be configured.
            if not (isinstance(variant.case, AccessCase) and _is_quoted(name, file)):
                variant.check()
            examples[name.lower()] = variant
    against = None
    if file.against:
        with _at("against"):
            against = variant_named(file.against.lower(), examples)
            _check_pair(example, against)
    with _at("text"):
        text = filled(file.text, examples)
    question = _question(file, examples)
    with _at("loop"):
        loop = _loop(file, against or example, question)
    return LessonStep(file.title, text, example, file.picture, against, question, loop)


def _is_quoted(variant: str, file: StepFile) -> bool:
    texts = file.text, file.question, file.answer, file.explanation
    return any(f"{variant.lower()}." in text.lower() for text in texts if text)


def _loop(file: StepFile, drawn: Example, question: Question | None) -> tuple[ListedLine, ...]:
    if question and isinstance(question.answer, LineNumber):
        if not any(line.should_be for line in drawn.loop) or changed_line(drawn) != question.answer:
            raise CaseError("the answer is a line of another loop; name its variant in against")
        return tuple(drawn.loop)
    return tuple(drawn.loop) if file.loop else ()


def _changed(case: Json, changes: Json) -> Json:
    """Each key replaces the one before it. A change of operator starts afresh."""
    changes = {key.lower(): value for key, value in changes.items()}
    kept = {} if "op" in changes else {key.lower(): value for key, value in case.items()}
    return kept | changes


def _check_picture(example: Example, picture: Picture) -> None:
    if isinstance(example.case, AccessCase):
        if picture != "window":
            raise CaseError("an access_window case has a picture of its own; leave picture out")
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
