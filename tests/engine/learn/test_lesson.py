"""Reading a teacher's file."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from engine import CaseError
from engine.board.encoding import encode
from engine.board.model import Kind
from engine.board.view import View
from engine.case import limits
from engine.learn.lessons.boards import step_board
from engine.learn.lessons.facts import FACTS
from engine.learn.lessons.facts.fact import Secret, Size
from engine.learn.lessons.lesson import read_lesson
from engine.learn.lessons.library import course, lessons_in
from engine.learn.lessons.placeholders import filled
from engine.learn.lessons.question import Question

MANUAL = (Path(__file__).parents[3] / "docs/lessons.md").read_text(encoding="utf-8")
EXAMPLE, EXPLAINED = re.findall(r"```(?:toml|text)\n(.*?)```", MANUAL, re.DOTALL)
POOL = 'op = "max_pool", input.shape = [1, 3, 4, 1], kernel = 2'
CAUSAL = (
    'op = "conv", input.shape = [1, 6, 1], padding = [2, 0], '
    "weights = { shape = [1, 3, 1], values = [100, 10, 1] }"
)
VOLUME = 'op = "avg_pool", input.shape = [1, 2, 3, 4, 1], kernel = 2, padding = [1, 0, 0, 0, 0, 0]'
ADAPTIVE = 'op = "avg_pool", input.shape = [1, 5, 1], output_size = 3'
SLIP = 'variants.a.as_if = { loop = "direct", lines = { ix = "ox + kx + 1" } }'
FIND = 'text = "x"\nquestion = "?"\nanswer = "a.changed_line"\nexplanation = "{a.right_code}"'


def lesson(step='text = "Look."', case=POOL):
    return f'format = 1\ntitle = "T"\ncase = {{ {case} }}\n[[step]]\ntitle = "S"\n{step}\n'


def text_of(text, case=POOL, more=""):
    return read_lesson(lesson(f"text = '{text}'\n{more}", case)).steps[0].text


def test_the_manuals_example():
    steps = read_lesson(EXAMPLE).steps
    assert [step.question.explanation for step in steps] == EXPLAINED.splitlines()


def test_the_manual_lists_every_fact_and_lesson():
    for name, fact in FACTS.items():
        twin = re.sub("_[xz]$", "_y", re.sub("_(left|bottom|right|front|back)$", "_top", name))
        arguments = ", ".join(fact.parameters(2))
        spellings = {
            f"`{one}({arguments})`".replace("()", "")
            for one in (twin, name, re.sub("width|depth", "height", twin))
        }
        assert any(spelling in MANUAL for spelling in spellings), name
    assert re.findall(r"\| \d+ \| `(.+?)`", MANUAL) == list(course())


@pytest.mark.parametrize(
    "saved",
    [
        EXAMPLE.encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("title =", "Title =").replace("[[step]]", "[[Step]]"),
        EXAMPLE.replace("{value}", "{ Value }").replace('"value"', '"{value}"'),
    ],
    ids=["bom", "utf-16", "crlf", "capital keys", "loose placeholders"],
)
def test_a_file_as_people_save_it(saved):
    assert [step.question for step in read_lesson(saved).steps] == [
        step.question for step in read_lesson(EXAMPLE).steps
    ]


def test_facts_follow_the_case_the_pin_and_the_variant():
    more = "pin = [1, 2]\nvariants.ring.padding = 1"
    assert (
        text_of("{value} {output(0, 1)} {input(2, 0)} {ring.output_size}", more=more)
        == "12 7 9 4×5"
    )


def test_a_separate_pad_is_still_padding():
    case = f"{POOL}, padding = [1, 1, 0, 0], pad_value = 50"
    facts = "{pad_top} {tap_x(0)} {padding_taps} {padding_value} {value} {readers(2, 3)}"
    assert text_of(facts, case) == "1 −1 3 50 50 1"


@pytest.mark.parametrize(
    ("case", "pin", "facts", "expected"),
    [
        (CAUSAL, "1", "{pin} {output_size} {pad_left} {tap_x(0)} {value}", "1 6 2 −1 12"),
        (CAUSAL, "[1]", "{input(4)} {weight(0)} {output(2)} {readers(5)}", "5 100 123 1"),
        (
            CAUSAL,
            "1",
            "{pointer(0)} {pointer(2)} {width_formula}",
            "−1 1 ⌊(2 + 6 + 0 − 3) ÷ 1⌋ + 1",
        ),
        (VOLUME, "0", "{pin} {output_size} {pad_front} {tap_z(0)}", "(0, 0, 0) 2×2×3 1 −1"),
        (VOLUME, "[0, 1, 2]", "{padding_taps} {divisor} {value} {input(1, 2, 3)}", "4 4 9.5 24"),
        (ADAPTIVE, "0", "{kernel_size} {kernel_taps} {real_taps} {value}", "2 2 2 1.5"),
        (ADAPTIVE, "1", "{kernel_width} {tap_count} {readers(1)} {readers(2)}", "3 7 2 1"),
    ],
)
def test_facts_at_any_rank(case, pin, facts, expected):
    assert text_of(facts, case, f"pin = {pin}") == expected


@pytest.mark.parametrize("case", [CAUSAL, VOLUME, ADAPTIVE])
@pytest.mark.parametrize("answer", ["value", "output_size", "pad_left"])
@pytest.mark.parametrize("beside", ["", 'variants.other.name = "Other"\nagainst = "other"'])
def test_a_board_of_any_rank_hides_its_answer(case, answer, beside):
    asked = f'text = "x"\nquestion = "?"\nanswer = "{answer}"\nexplanation = "!"\n{beside}'
    (step,) = read_lesson(lesson(asked, case)).steps
    hidden = step_board(step, View(), answered=False)
    panels = {panel.key: panel for panel in hidden.panels}
    assert encode(hidden) != encode(step_board(step, View(), answered=True))
    assert panels["input"].values.ndim == step.example.case.rank
    assert all(len(panel.captions) == panel.values.size for panel in hidden.panels)
    assert all(panel.fan_from in ("", *panels) for panel in hidden.panels)
    if answer == "value":
        assert set(panels["output"].text) == {"?"}
    else:
        assert "output" not in panels
        assert not panels["input"].brackets
    if answer == "pad_left":
        assert np.all(panels["input"].kinds == Kind.PIXEL)


@pytest.mark.parametrize(
    "text", ["`if (ok) { total += x`", "for (;;) {", "{1, 2", "a } b", "{so on"]
)
def test_a_lone_brace_that_is_no_placeholder_stays_text(text):
    assert text_of(text) == text


def test_a_step_may_complete_or_mend_the_shared_case():
    assert text_of("{value}", POOL.replace(", kernel = 2", ""), "case.kernel = 2") == "6"
    assert text_of("{value}", f"{POOL}, dilation = 9", "case.dilation = 1") == "6"


def test_a_planted_slip_is_listed_and_computed():
    (step,) = read_lesson(lesson(f'{FIND}\n{SLIP}\nagainst = "a"')).steps
    assert step.loop[step.question.answer - 1].text == "ix = ox + kx + 1"
    assert step.question.explanation == "ix = ox·1 + kx·1 − 0"
    assert text_of("{value} {a.value} {a.output(0, 0)} {a.differing}", more=SLIP) == "6 7 7 4"


def test_doubled_braces_are_braces():
    assert text_of("{{value}} is {value}") == "{value} is 6"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format: is required"),
        ("{}", "not valid TOML"),
        (b"\x89PNG\r\n\xff", "not valid TOML"),
        (lesson().replace("format = 1", "format = 2"), "format: should be 1"),
        (lesson('txet = "x"'), "Step 1: unknown key 'txet'; did you mean 'text'"),
        (
            lesson('text = "{valeu}"'),
            "Step 1: text: {valeu}: there is no such fact; did you mean 'value'",
        ),
        (lesson('text = "{value.__class__}"'), "no such fact"),
        (lesson('text = "{value + 1}"'), "write a fact as name"),
        (lesson('text = "{input(1)}"'), "write input(row, column)"),
        (lesson('text = "{input(3, 0)}"'), "row counts from 0 to 2, not to 3"),
        (lesson('text = "{other.value}"'), "no variant 'other'"),
        (lesson('text = "{step_height}"'), "needs an indirection buffer"),
        (lesson('text = "{final_end}"'), "needs an access_window case"),
        (lesson('text = "x"\npin = [2, 0]'), "pin [2, 0] is outside the 2×3 output"),
        (lesson('text = "x"\npin = [0, 0]', CAUSAL), "pin must be [column]"),
        (lesson('text = "{input(0, 0)}"', VOLUME), "write input(plane, row, column)"),
        (lesson('text = "{pad_top}"', CAUSAL), "a 1-D case has no height"),
        (lesson('text = "{stride_x}"', ADAPTIVE), "not an adaptive pool"),
        (lesson('text = "{pointer(2)}"', ADAPTIVE), "column counts from 0 to 1"),
        (lesson('text = "x"\npicture = "bounds"', VOLUME), "needs a 2-D pool"),
        (lesson('text = "x"\npicture = "im2col"'), "needs a convolution"),
        (lesson('text = "x"\nquestion = "?"'), "go together"),
        (lesson('text = "It is {value."'), "Step 1: text: {value. is not closed"),
        (lesson('text = "{ Total and {value}"'), "{ Total is not closed"),
        (lesson('text = "`{a.valeu(1, 2)`"'), "{a.valeu is not closed"),
        (lesson('text = "x"\nvariants.a.kernel = 9'), "Step 1: variants.a: Textbook: the kernel"),
        (lesson('text = "{a.value}"\nvariants.a.kernel = 9'), "Step 1: variants.a: Textbook"),
        (lesson(case=f"{POOL}, strid = 2"), "[case], as step 1 uses it: unknown key 'strid'"),
        (lesson('text = "x"\ncase.padding = 1', f"{POOL}, stride = 0"), "[case], as step 1"),
        (lesson(case=f"{POOL}, dilation = 9"), "[case], as step 1 uses it: Textbook: the kernel"),
        (lesson(f"{FIND}\n{SLIP}"), "name its variant in against"),
        (lesson(f"{FIND}\nvariants.a.stride = 2"), "changes one line of the loop, not 0"),
        (lesson(f'text = "x"\n{SLIP}'.replace("ix =", "iz =")), "variants.a: as_if:"),
        (
            lesson('text = "x"\nquestion = "?"\nanswer = "terms"\nexplanation = "!"'),
            "a finite number",
        ),
        (lesson('text = "x"\ncase.kernel = 9'), "Step 1: case: Textbook: the kernel spans 9"),
        (lesson('text = "x"\nvariants.a.strid = 2'), "variants.a: unknown key 'strid'"),
        (lesson('text = "x"\ncase.input.shape = [1, 999, 999, 1]'), "limit of 262,144"),
        (lesson('text = "x"\ncase.padding = 300'), "limit of 262,144"),
        (lesson() + '[[step]]\ntitle = "S"\ntext = "x"\n' * 24, "at most 24"),
        ("#\n" * limits.LESSON_BYTES.most, "bytes in a lesson"),
        ("a." * 2000 + "a = 1", "Line 1 comes to"),
        ("a = " + "[\n" * 5000, "levels of nesting"),
    ],
    ids=lambda value: f"{value[-30:]!a}",
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(CaseError, match=re.escape(message)):
        read_lesson(text)


def test_every_fact_on_every_step_gives_text_or_a_message():
    filled_in = set()
    others = [read_lesson(lesson(case=case)) for case in (CAUSAL, VOLUME, ADAPTIVE)]
    steps = [step for one in (*course().values(), *others) for step in one.steps]
    for example in [*(step.example for step in steps), course()["slips"].steps[-1].against]:
        variant = type(example)(example.case, example.pin, example)
        for name, fact in FACTS.items():
            for argument in ("0", "99"):
                arguments = ", ".join([argument] * len(fact.parameters(len(example.pin))))
                try:
                    assert filled(f"{{v.{name}({arguments})}}", {"v": variant})
                    filled_in.add(name)
                except CaseError as error:
                    assert name in str(error)
    assert filled_in == set(FACTS)


def test_a_damaged_lesson_is_read_or_refused():
    rng, refused = random.Random(1), 0
    values = ["0", "-1", "2", "7", "1.5", "nan", "true", '""', "[]", "{}", "1979-05-27", '"same"']
    for _ in range(400):
        source = rng.choice(list(course().values())).source
        spot = rng.choice(
            list(re.finditer(r'(?<== )(\d+|\[[\d, ]*\]|"\w+")|(?<=[\[ (])\d+', source))
        )
        try:
            read_lesson(source[: spot.start()] + rng.choice(values) + source[spot.end() :])
        except CaseError:
            refused += 1
    assert 100 < refused < 400


@pytest.mark.parametrize(
    ("answer", "accepted", "shown"),
    [
        (4.0, {"whole": "4"}, "4"),
        (2**64 - 1, {"whole": "18446744073709551615"}, "18,446,744,073,709,551,615"),
        (4.5, {"low": 4.5, "high": 4.5}, "4.5"),
        (float(np.float32(0.1)), {"low": 0.1, "high": float(np.float32(0.1))}, "0.1"),
        (26 / 9, {"low": 2.88, "high": 2.89}, "2.889"),
        (-26 / 9, {"low": -2.89, "high": -2.88}, "−2.889"),
        (1111 / 9, {"low": 123.44, "high": 123.45}, "123.44"),
        (0.004, {"low": pytest.approx(0.0038), "high": pytest.approx(0.0042)}, "0.004"),
    ],
)
def test_what_counts_as_right(answer, accepted, shown):
    question = Question("?", answer, "!", Secret.VALUES)
    assert question.fields == [{"label": "Your prediction", **accepted}]
    assert question.written_answer == shown


def test_a_size_is_asked_for_axis_by_axis():
    fields = Question("?", Size(3, 4), "!", Secret.LAYOUT).fields
    assert fields == [{"label": "Rows", "whole": "3"}, {"label": "Columns", "whole": "4"}]


def test_a_folder_keeps_good_lessons_beside_broken_ones_and_follows_edits(tmp_path):
    (tmp_path / "b.toml").write_text(lesson())
    (tmp_path / "a.TOML").write_text("#" * (limits.LESSON_BYTES.most + 1))
    (tmp_path / "notes.txt").write_text("not a lesson")
    found = lessons_in(tmp_path)
    assert list(found) == ["a", "b"]
    assert str(found["a"]).startswith("a.TOML: the file comes to 65,537")
    (tmp_path / "b.toml").write_text(lesson('text = "Edited."'))
    assert lessons_in(tmp_path)["b"].steps[0].text == "Edited."


def test_a_missing_folder_names_the_setting(tmp_path):
    with pytest.raises(CaseError, match="PADSCOPE_LESSONS names cannot be read"):
        lessons_in(tmp_path / "missing")
