"""The loop as a value: it computes what the plan does, prints itself, and can be changed."""

from itertools import chain

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.board.pictures import board_for
from engine.board.scenes.scene import Scene
from engine.board.scenes.viewport import Viewport
from engine.board.view import View
from engine.case import Case
from engine.case.errors import Refused, Undefined
from engine.case.formulas import read_formula
from engine.core.axis import NoPixel
from engine.core.execute import execute
from engine.diagnosis.as_if import loop_to_show, output_and_unknown, plan_to_draw
from engine.diagnosis.loop.cause import loop_as_if
from engine.diagnosis.loop.cells import stored_cells
from engine.diagnosis.loop.listing import listing, loop_text, with_number
from engine.diagnosis.loop.looped import looped, watched
from engine.diagnosis.loop.slips import slips_of
from engine.diagnosis.loop.styles import loop_of, styles_of
from tests.engine.diagnosis.calls import conv, pool
from tests.engine.diagnosis.mutants import kernels
from tests.engine.diagnosis.mutants.trials import KERNELS, called, same, small_case
from tests.engine.random_cases import random_adaptive_cases, random_cases

ROW = {"op": "avg_pool", "kernel": 2, "input": {"shape": [1, 4, 1], "values": [2, 4, 8, 16]}}


def changed(case, style="direct", **lines):
    return Case.parse(case).replace(as_if={"loop": style, "lines": lines})


@pytest.mark.parametrize(
    ("rank", "runtime"), [(1, "generic"), (2, "generic"), (3, "generic"), (2, "litert_reference")]
)
def test_every_style_computes_what_the_plan_does_through_the_same_taps(rank, runtime):
    options, styles = {"rank": rank, "runtime": runtime}, set()
    for case in chain(random_cases(1, 30, **options), random_adaptive_cases(1, 6, **options)):
        try:
            plan = runtimes.plan(case)
        except (Refused, Undefined):
            continue
        expected, outputs = execute(plan), np.arange(min(plan.output_count, 20))
        for style in styles_of(plan) if plan.output_count and not expected.reason else ():
            styles.add(style)
            loop = looped(loop_of(plan, style))
            values, unknown = output_and_unknown(loop)
            assert not unknown.any(), (style, case.to_json())
            assert same(values.ravel(), expected.values.ravel()).all(), (style, case.to_json())
            if case.pad_value is None:
                pointers = watched(loop, 0, 0, 0).taps(outputs).pointers
                assert (pointers == plan.taps(outputs).pointers).all(), (style, case.to_json())
    assert styles == {"direct", "hoisted", "clipped", "padded", "im2col", "tiled", "scatter"}


@pytest.mark.parametrize(
    "case",
    [
        conv((2, 4, 5, 2), stride=[2, 1]),
        pool(shape=(1, 4, 5, 2), layout="NCHW"),
        pool(shape=(1, 7, 2), kernel=None, padding=0, output_size=3),
    ],
    ids=["conv", "pool", "adaptive"],
)
def test_slips_that_run_together_give_what_each_gives_alone(case):
    plan, random = runtimes.plan(case), np.random.default_rng(0)
    direct, addresses = loop_of(plan), np.arange(0, np.prod(plan.output_shape), 5)
    for style in styles_of(plan):
        loop = direct if style == "direct" else loop_of(plan, style)
        slips = [one.changes for one in slips_of(loop, direct, {"acc"})]
        for first in random.integers(len(slips), size=6):
            batch = slips[first : first + 48 : 4]
            right = {name: line.formula for name, line in loop.lines.items()}
            names = set().union(*batch)
            choices = {key: [one.get(key, right.get(key, key)) for one in batch] for key in names}
            together = stored_cells(loop, addresses, choices)
            for place, changes in enumerate(batch):
                alone = stored_cells(loop.changed(changes), addresses)
                assert same(together.values[place], alone.values[0]).all(), (style, changes)
                assert (together.unknown[place] == alone.unknown[0]).all(), (style, changes)


def test_a_limit_that_is_no_number_spoils_no_other_candidate():
    loop, ends = loop_of(runtimes.plan(Case.parse(ROW))), [read_formula("ox // 0"), 2.0]
    cells = stored_cells(loop, np.array([0]), {"kx_end": ends})
    assert cells.values[1].tolist() == [3]


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_kernels_that_are_mutated_are_right(kernel):
    random = np.random.default_rng(0)
    for case in (small_case(kernel, random) for _ in range(4)):
        assert same(called(getattr(kernels, kernel), case), engine.run(case).output).all()


@pytest.mark.parametrize(
    ("lines", "values", "unknown"),
    [
        ({"ix": "ox + 2 * kx"}, [5, 10, 8], []),
        ({"divisor": "1"}, [6, 12, 24], []),
        ({"acc": "term"}, [2, 4, 8], []),
        ({"carried": "1"}, [3, 9, 21], []),
        ({"ox_end": "out_width - 1"}, [3, 6, 0], [2]),
        ({"input_at": "ix + 1"}, [6, 12, 8], [2]),
        ({"output_at": "2 - ox"}, [12, 6, 3], []),
        ({"out_width": "2", "stride_x": "2"}, [3, 12], []),
    ],
)
def test_a_changed_line_changes_the_output(lines, values, unknown):
    result = engine.run(changed(ROW, **lines))
    assert (result.output.ravel().tolist(), result.unknown) == (values, unknown)
    assert result.to_json()["unknown"] == unknown


def test_the_loop_prints_the_cases_numbers_and_marks_the_slip():
    case = changed(conv(stride=[2, 1]).to_json(), ix="ox * stride_y + kx * dilation_x - pad_left")
    marked = [line.strip() for line in loop_text(loop_to_show(case)).splitlines() if "◀" in line]
    assert marked == ["ix = ox·2 + kx·1 − 1   ◀ should be: ix = ox·1 + kx·1 − 1"]


def test_a_learner_changes_a_number():
    loop = loop_to_show(Case.parse(ROW))
    (line,) = (line for line in listing(loop) if line.names == ("ix",))
    (number,) = (part for part in line.parts if getattr(part, "quantity", "") == "dilation_x")
    as_if = loop_as_if(with_number(loop, number.line, number.place, 2))
    assert as_if == [{"loop": "direct", "lines": {"ix": "ox * stride_x + kx * 2 - pad_left"}}]
    assert engine.run(ROW | {"as_if": as_if}).output.ravel().tolist() == [5, 10, 8]


def test_a_scene_has_the_faulty_taps_and_marks_what_is_unknown():
    plan = plan_to_draw(changed(ROW, input_at="ix + 1", ox_first="1"))
    scene = Scene(plan, Viewport(range(3)))
    assert scene.pointers.T.tolist() == [[NoPixel.DROPPED] * 2, [2, 3], [3, NoPixel.DROPPED]]
    assert scene.output[1] == 12
    assert scene.undefined == [
        "the kernel never writes this cell",
        "",
        "the kernel reads memory outside its tensors",
    ]


@pytest.mark.parametrize("style", ["direct", "hoisted", "padded", "im2col", "tiled"])
@pytest.mark.parametrize(
    "case", [conv((2, 5, 6, 2)), pool(shape=(2, 5, 6, 2))], ids=["conv", "pool"]
)
def test_a_board_draws_the_faulty_output(case, style):
    faulty = changed(case.to_json(), style, pad_left="2")
    expected = engine.run(faulty).output[1, :, :, 1]
    for view in (View(batch=1, channel=1), View(batch=1, channel=1, against="generic")):
        panels = board_for(faulty, view).panels
        assert any(np.shape(p.values) == (5, 6) and same(expected, p.values).all() for p in panels)


@pytest.mark.parametrize(
    ("as_if", "message"),
    [
        ({"fault": "pad_replicatd"}, "did you mean 'pad_replicated'"),
        ({"fault": "kernel_flipped"}, "cannot happen"),
        ({"fault": "divisor_counts_padding", "variant": "x"}, "no variant"),
        ({"fault": "divisor_counts_padding", "value": 1}, "takes no value"),
        ({"fault": "a", "runtime": "b"}, "exactly one"),
        ({"runtime": "acl", "lines": {}}, "takes no lines"),
        ([{"precision": "float16"}] * 9, "past the limit"),
        ([{"loop": "direct"}, {"precision": "float16"}], "must be the last"),
        ([{"fault": "divisor_counts_padding"}, {"loop": "direct"}], "can follow only"),
        ({"loop": "spiral"}, "direct or"),
        ({"loop": "direct", "lines": {"iz": "1"}}, "has no line 'iz'"),
        ({"loop": "direct", "lines": {"ix": "ix"}}, "ix cannot see 'ix'"),
        ({"loop": "direct", "lines": {"term": "acc"}}, "term cannot see 'acc'"),
        ({"loop": "direct", "lines": {"width": "ox"}}, "width cannot see 'ox'"),
        ({"loop": "direct", "lines": {"ix": "open(1)"}}, "no function 'open'"),
        ({"loop": "direct", "lines": {"ix": "min(1)"}}, "takes 2"),
        ({"loop": "padded", "lines": {"copied": "padded[0]"}}, "cannot read a table"),
        ({"loop": "direct", "lines": {"ix": "ox.real"}}, "not a formula"),
        ({"loop": "direct", "lines": {"ix": "9 ** 9"}}, "not a formula"),
        ({"loop": "direct", "lines": {"ix": "1+" * 300 + "1"}}, "past the limit"),
        ({"loop": "direct", "lines": {"kx_end": "1e30"}}, "past the limit"),
        ({"loop": "direct", "lines": {"out_width": "1e9"}}, "past the limit"),
        ({"loop": "padded", "lines": {"padded_size": "1e12"}}, "past the limit"),
    ],
)
def test_a_bad_as_if_gets_a_clear_error(as_if, message):
    case = ROW | {"input": {"shape": [1, 4, 1]}, "padding": 1}
    with pytest.raises(engine.CaseError, match=message):
        engine.run(case | {"as_if": as_if})


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ({"kx_end": "1"}, lambda x: x[:, :-1] / 2),
        ({"output_at": "ox * out_height + oy"}, lambda x: (x[:, :-1] + x[:, 1:]).T / 2),
        ({"carried": "ox > 0"}, lambda x: np.cumsum(x[:, :-1] + x[:, 1:], axis=1) / 2),
    ],
    ids=["a bound", "a store", "a carried sum"],
)
def test_a_changed_loop_is_right_in_every_cell_of_a_large_output(lines, expected, layout):
    plane = np.random.default_rng(0).integers(-9, 9, (300, 251)).astype(np.float32)
    wanted = expected(plane)
    shape = [1, 300, 251, 1] if layout == "NHWC" else [1, 1, 300, 251]
    case = {"op": "avg_pool", "kernel": [1, 2], "stride": 1, "layout": layout}
    case["input"] = {"shape": shape, "values": plane.reshape(shape)}
    loop = loop_of(runtimes.plan(Case.parse(case))).changed(
        {name: read_formula(text) for name, text in (lines | {"divisor": "2"}).items()}
    )
    everything = np.arange(wanted.size)
    for addresses in (everything, everything[::3]):
        assert np.array_equal(stored_cells(loop, addresses).values[0], wanted.ravel()[addresses])
