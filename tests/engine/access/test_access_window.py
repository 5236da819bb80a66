"""Corners of the access window's rules that no recorded result reaches."""

import pytest

import engine
from engine.access.access_window import adjust_down, adjust_up, given_window, needed_padding
from engine.case.access_case import AccessCase


def configured(access, window, **more):
    case = {"op": "access_window", "window": window, "accesses": [access], **more}
    return engine.run(case).to_json()["accesses"][0]


@pytest.mark.parametrize("step", [1, 3, 8])
def test_adjusting_stops_at_the_first_value_that_fits(step):
    for required in range(-20, 1):
        assert adjust_up(required, 0, step) == required % step
        assert adjust_down(-required, 0, step) == -(required % step)


def test_an_access_is_placed_in_float32():
    # In float32, 30 × 2.1 falls short of 63 until the offset rounds it up.
    access = {"tensor": {"size": [1, 100]}, "x": 100, "scale_x": 2.1}
    case = AccessCase.parse(
        {"op": "access_window", "window": {"x": [0, 31, 1]}, "accesses": [access]}
    )
    assert needed_padding(case.accesses[0], given_window(case)) == (0, 0, 0, 64)


def test_an_input_region_with_no_rows_stays_empty():
    region = {"anchor": [0, 0], "size": [0, 8]}
    result = configured({"tensor": {"size": [4, 8]}}, {"x": [0, 8, 1]}, input_valid_region=region)
    assert result["valid_region"]["size"] == [0, 0]
