"""`engine.check`: it catches wrong kernels, passes right ones, and never passes on too little."""

import json
import pickle
import re
from statistics import median
from urllib.parse import unquote

import numpy as np
import pytest

import engine
from engine.case.operators import OPERATORS
from tests.engine.checking import right_kernels as right
from tests.engine.checking.calling import MUTANTS, shrunk_size
from tests.engine.checking.slipped_kernels import SLIPS, fft_conv
from tests.engine.diagnosis.mutants import kernels

CONV, INT8 = {"op": "conv"}, {"op": "conv", "input": {"dtype": "int8"}}
FEW = 25


def failure(kernel, case, **options):
    with pytest.raises(engine.Mismatch) as caught:
        engine.check(kernel, case, **options)
    return caught.value


def textbook(case):
    return engine.run(case).output


def test_a_sample_of_mutants_is_caught_on_tiny_cases(no_search):
    sizes = [shrunk_size(mutant) for mutant in MUTANTS[7::450]]
    assert None not in sizes
    assert median(sizes) <= 16


@pytest.mark.parametrize(
    ("kernel", "case"),
    [
        (right.conv, CONV | {"layout": "NDHWC"}),
        (right.conv, CONV | {"input": {"dtype": "float16"}}),
        (right.avg_pool, {"op": "avg_pool", "layout": "NWC", "input": {"dtype": "float16"}}),
        (right.quantized_conv(right.in_float), INT8),
        (right.quantized_conv(right.as_litert), CONV | {"input": {"dtype": "uint8"}}),
        (kernels.avg_pool_int8, {"op": "avg_pool", "input": {"dtype": "int8"}}),
    ],
)
def test_right_kernels_pass(kernel, case):
    summary = engine.check(kernel, case, cases=FEW)
    assert summary["cases"] == FEW
    assert ("nearest" in " ".join(summary["notes"])) == ("int8" in str(case))


def test_onnx_runtime_passes_in_its_own_orders():
    case = CONV | {"layout": "NCHW", "weights_layout": "OIHW"}
    assert engine.check(right.onnxruntime_kernel("Conv"), case, cases=FEW)["cases"] == FEW


@pytest.mark.parametrize("op", OPERATORS)
def test_the_case_that_a_kernel_is_handed_runs(op):
    case = {"op": op, "layout": "NCW", "input": {"dtype": "int8"}}
    assert engine.check(textbook, case, cases=10)["cases"] == 10


def test_truncation_fails_and_a_runtime_settles_the_ties(no_search):
    failure(right.quantized_conv(lambda total, by: np.trunc(total * by)), INT8)
    failure(right.quantized_conv(right.in_float), INT8 | {"runtime": "litert_reference"})


def test_a_failure_has_its_case_its_diagnosis_and_a_link():
    def flipped(input, weights, bias, stride, padding, output_shape):
        weights = weights[:, ::-1, ::-1]
        return right.conv(input, weights, bias, stride, [1, 1], padding, 1, output_shape)

    found = failure(flipped, CONV)
    assert np.prod(found.case["input"]["shape"]) <= 2
    assert found.diagnosis["verdict"] == "explained"
    assert found.diagnosis["explanations"][0]["title"] in str(found)
    linked = json.loads(unquote(re.search(r"/diagnose\?case=(\S+)", str(found))[1]))
    assert linked == found.case
    assert engine.diagnose(linked)["cells"]["wrong"]
    assert str(pickle.loads(pickle.dumps(found))) == str(found) == str(failure(flipped, CONV))


def test_an_exception_is_a_failure_that_shrinks():
    def fragile(input, kernel, case):
        if input.shape[2] > 8:
            raise IndexError("too wide")
        return textbook(case)

    found = failure(fragile, {"op": "max_pool"})
    assert found.case["input"]["shape"] == [1, 1, 9, 1]
    assert "IndexError: too wide" in found.diagnosis["summary"]
    assert isinstance(found.__cause__, IndexError)


@pytest.mark.parametrize("returned", [None, "no", 0.0, np.zeros((2, 2)), np.zeros((1, 9, 99, 1))])
def test_what_is_no_output_fails(returned, no_search):
    assert failure(lambda case: returned, CONV).diagnosis["verdict"] != "agrees"


def test_changed_arguments_and_a_reused_buffer_hide_nothing(no_search):
    buffer = np.zeros(2**16, np.float32)

    def careless(input, weights, stride, case):
        output = textbook(case)
        input[...], weights[...], stride[0], case["input"]["values"] = 0, 0, 9, None
        buffer[: output.size] = output.ravel()
        return buffer[: output.size].reshape(output.shape)

    def erasing(input, kernel, output_shape):
        input[...] = 0
        return np.zeros(output_shape)

    assert engine.check(careless, CONV, cases=FEW)["cases"] == FEW
    failure(erasing, {"op": "max_pool"})


def test_only_what_the_kernel_names_and_the_case_leaves_open_varies():
    def kernel(input, weights, stride, padding, groups, output_shape):
        assert stride == [2, 1]
        depthwise.append(groups == input.shape[-1] > 1)
        return right.conv(input, weights, 0, stride, [1, 1], padding, groups, output_shape)

    depthwise = []
    summary = engine.check(kernel, CONV | {"stride": [2, 1]}, cases=40)
    assert {"size", "kernel", "padding", "groups"} <= set(summary["varied"])
    assert summary["never_varied"].items() >= {"bias": None, "pad_mode": "zeros"}.items()
    assert summary["never_varied"]["dilation"] == [1, 1]
    assert np.mean(depthwise) > 0.2


RARE = [
    ("conv", "layout", "NHWC"),
    ("conv", "pad_value", None),
    ("conv", "ceil_mode", False),
    ("avg_pool", "pad_mode", "zeros"),
    ("max_pool", "output_size", None),
]


@pytest.mark.parametrize("op", ["conv", "avg_pool"])
def test_every_option_varies_for_a_kernel_that_takes_them_all(op):
    summary = engine.check(lambda **given: textbook(given["case"]), {"op": op}, cases=40)
    constant = {"runtime", "dtype", "rank"} | ({"weights_layout"} if op == "conv" else set())
    assert summary["never_varied"].keys() == constant
    assert str(summary).startswith("All 40 cases agree. Never varied: runtime, dtype")


@pytest.mark.parametrize(("op", "key", "default"), RARE)
def test_a_kernel_of_the_whole_case_may_not_drop_an_option(op, key, default, no_search):
    found = failure(lambda case: textbook(case | {key: default}), {"op": op})
    assert key in found.case
    assert re.search(f"The failure needs .*`{key}`", str(found))


@pytest.mark.parametrize(("op", "key", "default"), RARE)
def test_a_rare_option_that_is_looked_at_has_to_be_right(op, key, default, no_search):
    def kernel(input, case):
        return textbook(case) + (case.get(key, default) != default and input.size > 8)

    assert key in failure(kernel, {"op": op}).case


def test_a_plain_kernel_that_also_takes_the_rest_raises_no_alarm(no_search):
    def pool(input, kernel, stride, dilation, padding, output_shape, count_padding, **rest):
        if count_padding or rest["activation"]:
            raise NotImplementedError
        return right.avg_pool(input, kernel, stride, dilation, padding, None, output_shape)

    summary = engine.check(pool, {"op": "avg_pool"}, cases=FEW)
    assert {"layout", "pad_value", "output_size", "pad_mode"} < summary["never_varied"].keys()
    assert {"dilation", "ceil_mode"} < set(summary["varied"])
    assert "ignores `layout`, `pad_value`, `output_size` and `pad_mode`" in str(summary)
    failure(pool, {"op": "avg_pool", "pad_value": 3})


@pytest.mark.parametrize("kernel", SLIPS)
def test_kernels_in_other_styles_pass(kernel):
    assert engine.check(kernel, SLIPS[kernel][0], cases=FEW)["cases"] == FEW


def test_an_ffts_errors_neither_fail_nor_count_but_lower_precision_fails(no_search):
    def narrow(input, weights, bias, padding, output_shape):
        return fft_conv(input, weights, bias, padding, output_shape).astype(np.float16)

    assert "an FFT" in str(engine.check(fft_conv, CONV, seed=3))
    failure(narrow, CONV)


@pytest.mark.parametrize(
    "given",
    [
        {"input": {"shape": [2, 5, 4, 6]}},
        {"weights": {"shape": [4, 3, 2, 2]}},
        {"weights": np.ones((1, 3, 3, 4), np.float32), "weights_layout": "1HWO"},
        {"kernel": 3, "groups": 2, "padding": "same"},
        {"op": "avg_pool", "output_size": [2]},
    ],
)
def test_given_shapes_are_kept(given):
    def kernel(case):
        for key in {"input", "weights"} & given.keys():
            shape = given[key]["shape"] if isinstance(given[key], dict) else given[key].shape
            assert case[key]["shape"] == list(shape)
        return textbook(case)

    assert engine.check(kernel, CONV | given, cases=10)["cases"] == 10


def test_a_narrow_kernel_is_still_tried_on_enough_cases():
    def narrow(weights, stride, case):
        if weights.shape[1:] != (3, 3, 1) or stride != [1, 1]:
            raise NotImplementedError
        return textbook(case)

    summary = engine.check(narrow, CONV, cases=20)
    assert summary["declined"] > summary["cases"] == 20


def test_too_little_is_an_error_and_not_a_pass():
    def declining(case):
        raise NotImplementedError("only on Sundays")

    with pytest.raises(engine.CaseError, match=r"declined .*only on Sundays"):
        engine.check(declining, {"op": "max_pool", "layout": "NWC"}, cases=5)
    with pytest.raises(engine.CaseError, match="tolerance is so wide"):
        engine.check(textbook, CONV | {"tolerance": 1e30}, cases=FEW)


@pytest.mark.parametrize(
    ("kernel", "case", "complaint"),
    [
        (lambda input, strides: 0, CONV, "did you mean 'stride'"),
        (lambda weights: 0, CONV, "`input` or `case`"),
        (3, CONV, "must be a function"),
        (lambda input: 0, {"op": "max_pool"}, "names no `kernel`"),
        (textbook, {}, "op: should be one of"),
        (textbook, "conv", "must be a dict"),
        (textbook, CONV | {"dtype": "int8"}, "belongs to the input"),
        (textbook, CONV | {"strid": 2}, "did you mean 'stride'"),
        (textbook, CONV | {"stride": "wide"}, "stride"),
        (textbook, INT8 | {"output": {"scale": "big"}}, "output.scale"),
        (textbook, CONV | {"runtime": "ethosn"}, "Ethos-N"),
    ],
)
def test_bad_input_gets_a_clear_error(kernel, case, complaint):
    with pytest.raises(engine.CaseError, match=complaint):
        engine.check(kernel, case)
