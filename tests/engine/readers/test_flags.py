"""The flags that give a command its tensor files, and that answer questions about them."""

import json
from argparse import ArgumentParser

import numpy as np
import pytest

from engine import CaseError
from engine.commands.case_files import add_case_arguments, cases_of

WEIGHTS = np.arange(108, dtype="float32").reshape(4, 3, 3, 3)
CONV = {"op": "conv", "input": {"shape": [1, 5, 5, 3]}, "weights": {"shape": [4, 3, 3, 3]}}


@pytest.fixture
def case_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("oihw.npy", WEIGHTS.transpose(0, 3, 1, 2))
    np.save("hwio.npy", WEIGHTS.transpose(1, 2, 3, 0))

    def case_with(flags, case=CONV):
        (tmp_path / "case.json").write_text(json.dumps(case))
        parser = ArgumentParser()
        add_case_arguments(parser, "input", "weights")
        (read,) = cases_of(parser.parse_args(["case.json", *flags.split()]))
        if isinstance(read, CaseError):
            raise read
        return read

    return case_with


def test_the_question_names_its_flag(case_with):
    with pytest.raises(CaseError, match="--weights-layout OHWI or --weights-layout OIHW"):
        case_with("--weights oihw.npy")


@pytest.mark.parametrize(
    ("flags", "stated"),
    [
        ("--weights oihw.npy --weights-layout oihw", {}),
        ("--weights oihw.npy", {"weights_layout": "OIHW"}),
        ("--weights hwio.npy", {"weights_layout": "HWIO", "weights": {"shape": [3, 3, 3, 4]}}),
        ("--weights hwio.npy --weights-layout HWIO", {"weights_layout": "OIHW"}),
    ],
)
def test_weights_are_reordered_once(case_with, flags, stated):
    np.testing.assert_array_equal(case_with(flags, CONV | stated).weights.array, WEIGHTS)


def test_an_answer_needs_its_file(case_with):
    with pytest.raises(CaseError, match="needs --input"):
        case_with("--input-layout NCHW")


@pytest.mark.parametrize(
    "answer", ["base hex", "decimal comma", "labels skip", "array w", "column a", "extent first"]
)
def test_an_answer_without_effect_is_an_error(case_with, answer):
    with pytest.raises(CaseError, match="has no effect"):
        case_with(f"--weights hwio.npy --weights-layout HWIO --weights-{answer}")
