import numpy as np
import pytest

import engine
from engine.case import Case

OHWI = np.random.default_rng(0).normal(size=(4, 2, 3, 3)).astype(np.float32)
CASE = {"op": "conv", "input": {"shape": [1, 5, 5, 3], "seed": 1}}


@pytest.mark.parametrize("order", ["OIHW", "hwio", " IOHW", "OHWI"])
def test_weights_in_any_order_give_the_same_output(order):
    weights = OHWI.transpose(["OHWI".index(axis) for axis in order.strip().upper()])
    case = Case.parse(CASE | {"weights": weights, "weights_layout": order})
    expected = engine.run(CASE | {"weights": OHWI}).output
    for copy in (case, case.replace(name="copy"), case.to_json()):
        np.testing.assert_array_equal(engine.run(copy).output, expected)


def test_tflites_depthwise_order():
    weights = OHWI[:3, :, :, :1]
    given = CASE | {"groups": 3, "weights": weights.swapaxes(0, 3), "weights_layout": "1HWO"}
    np.testing.assert_array_equal(Case.parse(given).weights.array, weights)


@pytest.mark.parametrize(("order", "said"), [("NCHW", "no order"), ("1HWO", "cannot be in 1HWO")])
def test_an_order_that_does_not_fit_is_named(order, said):
    with pytest.raises(engine.CaseError, match=said):
        engine.run(CASE | {"weights": OHWI, "weights_layout": order})
