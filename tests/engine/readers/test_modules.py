"""PyTorch's modules and tensors, as a Python session has them."""

import ml_dtypes
import numpy as np
import pytest

import engine
from tests.engine.comparison.test_equality import without_causes  # noqa: F401 (a fixture)

torch = pytest.importorskip("torch")
prune = pytest.importorskip("torch.nn.utils.prune")
nn = torch.nn

LAYERS = {
    "Conv": [
        {"in_channels": 4, "out_channels": 6, "kernel_size": 3, "stride": 2, "padding": 1},
        {"in_channels": 4, "out_channels": 4, "kernel_size": 4, "padding": "same", "bias": False},
        {"in_channels": 4, "out_channels": 2, "kernel_size": 2, "padding": "same", "dilation": 3}
        | {"padding_mode": "reflect", "groups": 2},
        {"in_channels": 4, "out_channels": 3, "kernel_size": 3, "padding": "valid"},
    ],
    "ConvTranspose": [
        {"in_channels": 4, "out_channels": 4, "kernel_size": 4, "stride": 2, "padding": 1},
        {"in_channels": 4, "out_channels": 6, "kernel_size": 3, "stride": 3, "groups": 2}
        | {"output_padding": 2},
    ],
    "MaxPool": [{"kernel_size": 2}, {"kernel_size": 3, "stride": 2, "padding": 1, "dilation": 2}],
    "AvgPool": [
        {"kernel_size": 3, "padding": 1},
        {
            "kernel_size": 3,
            "stride": 2,
            "padding": 1,
            "ceil_mode": True,
            "count_include_pad": False,
        },
    ],
    "LPPool": [{"norm_type": 2, "kernel_size": 2, "ceil_mode": True}],
    "AdaptiveAvgPool": [{"output_size": 3}],
    "AdaptiveMaxPool": [{"output_size": 4}],
}


def assert_reproduced(module, x):
    case = engine.case_of(module, x)
    expected = module(x)
    output = engine.run(case).output
    np.testing.assert_allclose(output.reshape(expected.shape), expected.detach(), atol=1e-5)
    return case, expected


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", LAYERS)
def test_a_modules_case_gives_its_output(kind, rank):
    torch.manual_seed(rank)
    x = torch.randn(2, 4, *[7, 8, 9][:rank], requires_grad=True)
    for options in LAYERS[kind]:
        module = getattr(nn, f"{kind}{rank}d")(**options)
        case, output = assert_reproduced(module, x)
        assert engine.diagnose(case | {"observed": output})["verdict"] == "agrees"
    assert engine.diagnose(case | {"observed": output + 0.01})["verdict"] != "agrees"


def test_an_input_without_a_batch_and_a_size_that_is_kept():
    case, _ = assert_reproduced(nn.AdaptiveAvgPool2d((None, 2)), torch.randn(3, 5, 7))
    assert (case["input"].shape, case["output_size"]) == ((1, 3, 5, 7), [5, 2])


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("norm", [nn.utils.weight_norm, nn.utils.parametrizations.weight_norm])
def test_weights_that_are_worked_out_are_current(norm):
    module = norm(nn.Conv1d(2, 2, 3))
    for parameter in module.parameters():
        parameter.data += 1
    assert_reproduced(module, torch.randn(1, 2, 6))


def test_a_pruned_bias_is_current():
    module = prune.l1_unstructured(nn.Conv1d(2, 4, 3), "bias", 2)
    module.bias_orig.data += 1
    assert_reproduced(module, torch.randn(1, 2, 6))


def test_a_hook_may_take_the_case_of_its_layer():
    module, cases = prune.l1_unstructured(nn.Conv1d(2, 2, 3), "weight", 2), []
    module.register_forward_hook(lambda layer, x, _: cases.append(engine.case_of(layer, *x)))
    output = module(torch.randn(1, 2, 6)).detach()
    (case,) = cases
    np.testing.assert_allclose(engine.run(case).output, output, atol=1e-5)


def test_a_patched_forward_and_an_average_of_integers_are_refused():
    module = nn.AvgPool1d(2)
    with pytest.raises(engine.CaseError, match=r"AvgPool1d on torch\.int64"):
        engine.case_of(module, torch.tensor([[1, 2]]))  # PyTorch truncates this average
    module.forward = torch.relu
    with pytest.raises(engine.CaseError, match="a forward of its own"):
        engine.case_of(module, torch.ones(1, 2))


def test_later_training_leaves_the_case_alone():
    module, x = nn.Conv2d(1, 1, 2), torch.ones(1, 1, 3, 3)
    case = engine.case_of(module, x)
    before = engine.run(case).output
    for tensor in (x, module.weight.data, module.bias.data):
        tensor += 1
    np.testing.assert_array_equal(engine.run(case).output, before)


class PaddedFirst(nn.Conv2d):
    def forward(self, x):
        return super().forward(nn.functional.pad(x, (0, 1, 0, 1)))


@pytest.mark.parametrize(
    ("module", "said"),
    [
        (nn.AvgPool2d(2, divisor_override=3), "divisor_override=3"),
        (nn.LPPool2d(3, 2), "norm_type=3"),
        (nn.FractionalMaxPool2d(2, 2), "FractionalMaxPool2d is none of"),
        (nn.Sequential(nn.MaxPool2d(2)), "Sequential is none of"),
        (PaddedFirst(1, 1, 2), "PaddedFirst has a forward of its own"),
        (nn.LazyConv2d(1, 2), "no weights yet"),
        (nn.Conv1d(1, 1, 2), "Conv1d takes an input of 3 sizes"),
        (nn.Conv2d(5, 1, 2), "5 input channel"),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(module, said):
    with pytest.raises(engine.CaseError, match=said):
        engine.case_of(module, torch.ones(1, 1, 4, 4))


class Foreign:
    """All that JAX's and TensorFlow's tensors offer: a shape, and their values on request."""

    def __init__(self, values):
        self.shape, self._values = values.shape, values

    def __array__(self, dtype=None, copy=None):
        return self._values


VALUES = np.arange(-4, 5, dtype=np.float32).reshape(1, 3, 3, 1) / 4


@pytest.mark.parametrize(
    ("tensor", "dtype"),
    [
        (torch.tensor(VALUES, requires_grad=True) * 1, "float32"),
        (torch.tensor(VALUES).bfloat16(), "float32"),
        (torch.tensor(VALUES).half(), "float16"),
        (Foreign(VALUES), "float32"),
        (Foreign(VALUES.astype(ml_dtypes.bfloat16)), "float32"),
        (VALUES.astype(">f2"), "float16"),
    ],
)
def test_anything_array_like_is_a_tensor(tensor, dtype):
    case = {"op": "max_pool", "kernel": torch.Size([1, 1]), "stride": torch.tensor(1)}
    for given in (tensor, {"values": tensor}):
        output = engine.run(case | {"input": given}).output
        assert output.dtype == dtype
        np.testing.assert_array_equal(output, VALUES)


@pytest.mark.parametrize(
    ("tensor", "said"),
    [
        (torch.ones(1, 2, 2, 1, device="meta"), "input: this Tensor gives no values"),
        (torch.ones(1).expand(1, 2**20, 2**20, 1), "past the limit"),
    ],
)
def test_a_tensor_without_usable_values_is_named(tensor, said):
    with pytest.raises(engine.CaseError, match=said):
        engine.run({"op": "max_pool", "kernel": 1, "input": tensor})
