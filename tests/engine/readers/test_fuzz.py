"""Damaged files and odd cases: each ends in a result or a `CaseError`, never anything else."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

import engine
from engine.case.observed import Observed
from engine.case.tensor import Tensor
from engine.readers.cases import read_cases
from engine.readers.tensors import Ambiguous, read_input, read_observed, read_weights
from tests.engine.readers import test_files, test_prints, test_programs, test_rows
from tests.engine.readers.reading import GRID, case_giving, saved

TEXTS = [
    *test_prints.SAME_GRID.values(),
    *test_rows.SAME_GRID.values(),
    *test_programs.READ.values(),
    *test_rows.INT8.values(),
    repr(np.linspace(0, 1, 2000, dtype="float32").reshape(1, 40, 50, 1)),
    str(np.linspace(0, 1, 2000)),
    "torch.Size([1, 1, 3, 4])",
    "(1, 3, 4, 1)",
    "1,5;2.000,25\n3;4",
    "tensor([[0.5, 1.0], [1.5, 2.0]], size=(2, 2), dtype=torch.qint8,\n"
    "quantization_scheme=torch.per_tensor_affine, scale=0.5, zero_point=3)",
    '{"shape": [1, 1, 2, 1], "values": [1, 2], "gaps": [null, 1, 1, null], "decimals": 2}',
    '{"shape": [1, 2, 1, 1], "dtype": "int8", "values": [1, 2], "scale": 0.5, "zero_point": 1}',
]
PIECES = [
    *"[]{}(),;:=.-+\"'|#~x0e\n\t \0²٣",
    "...",
    "nan",
    "1e999",
    "0x",
    "9" * 30,
    "shape=(",
    "/*",
]
FILES = [
    saved(np.save, GRID.astype("float32")),
    saved(np.savez, x=GRID),
    saved(np.savez_compressed, x=GRID, y=GRID),
    test_files.picture(test_files.PIXELS),
    test_files.picture(test_files.PIXELS, "P", transparency=0),
    test_files.picture(test_files.PIXELS, kind="JPEG"),
    GRID.astype("float32").tobytes(),
    save({"x": GRID}),
]
CASES = [
    json.loads(line)
    for file in sorted(Path(__file__).parents[2].glob("data/vectors/*.jsonl"))
    for line in file.read_text().splitlines()[::20]
]
ODD_VALUES = [
    *(None, True, -1, 0, 1, 2, 3, 7, 0.5, 1e39, 2**20 + 1, 10**30, 10**400, float("nan")),
    *("", "inf", "same", "NCHW", "int8", "float16", "int32", "reflect", "dwconv", "deconv"),
    *("conv", "conv_transpose", "avg_pool", "indirection", "xnnpack", "litert", "acl_neon"),
    *([], {}, [0, 0], [2, 3], [None, 1], [[0, 1]], [1, 0, 9, 2], {"shape": [1]}, {"scale": 1e-30}),
]
KEYS = [*engine.case.Case.model_fields, *Tensor.model_fields]


def damaged(data, pieces, chance):
    for _ in range(chance.randint(0, 3)):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 1, 2, 10, len(data)])
        data = data[:start] + chance.choice([*pieces, data[:0], data[start:end] * 2]) + data[end:]
    return data


def read_somehow(data, name, chance):
    """Read in a random role for a random case, giving a random answer to each question."""
    shape = chance.choice([[1, 3, 4, 1], [1, 2, 2, 3], [2, 5, 5, 2], [1, 1, 3, 4], [1, 2, 2, 1]])
    like = {"shape": shape, "dtype": chance.choice(["float32", "float16", "int8", "uint8"])}
    layout, reader = (
        chance.choice(["NHWC", "NCHW"]),
        chance.choice([read_input, read_weights, None]),
    )
    unasked = [{"shape": "3x4"}, {"extent": "first"}, {"extent": "shape"}, {"layout": "NCHW"}]
    choices = dict(chance.choice([{}] * 12 + unasked))
    while True:
        try:
            if reader is None:
                case = case_giving(layout=layout, **like)
                observed = Observed.parse(read_observed(data, name, case, choices).tensor)
                if observed.fits(tuple(shape)):
                    assert len(observed.cells(tuple(shape))) == len(observed.rounding_error)
            else:
                given = chance.choice([like, like, like, {}])
                assert (
                    Tensor.parse(reader(data, name, given, layout, choices).tensor).array.ndim == 4
                )
            return "read"
        except Ambiguous as question:
            assert question.key not in choices, "asked twice"
            choices[question.key] = chance.choice(list(question.options))
        except engine.CaseError:
            return "refused"


@pytest.mark.parametrize("seed", range(4))
def test_damaged_text(seed):
    chance = random.Random(seed)
    ends = Counter(read_somehow(damaged(text, PIECES, chance), "", chance) for text in TEXTS * 4)
    assert min(ends["read"], ends["refused"]) > 50


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files(seed):
    chance = random.Random(seed)
    pieces = [b"\0", b"\xff", b"9", b"-", b"\xff\xff\xff\x7f", chance.randbytes(2)]
    ends = Counter(read_somehow(damaged(data, pieces, chance), "", chance) for data in FILES * 40)
    assert min(ends["read"], ends["refused"]) > 20


def altered(case, chance):
    case = json.loads(json.dumps({key: value for key, value in case.items() if key != "expect"}))
    for _ in range(chance.randint(1, 2)):
        part = case
        key = chance.choice([*part, chance.choice(KEYS)])
        while isinstance(part.get(key) if isinstance(part, dict) else part[key], dict | list):
            if not part[key] or chance.random() < 0.3:
                break
            part = part[key]
            key = chance.choice(
                [*part, chance.choice(KEYS)] if isinstance(part, dict) else range(len(part))
            )
        part[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))
    return case


def run_somehow(text):
    try:
        for case in read_cases(text):
            if isinstance(case, engine.CaseError):
                raise case
            json.dumps([case.to_json(), engine.run(case).to_json()], allow_nan=False)
    except engine.CaseError:
        return "refused"
    return "ran"


@pytest.mark.parametrize("seed", range(4))
def test_odd_cases(seed):
    chance = random.Random(seed)
    ends = Counter(run_somehow(json.dumps(altered(case, chance))) for case in CASES * 4)
    assert min(ends["ran"], ends["refused"]) > 30


@pytest.mark.parametrize("seed", range(2))
def test_damaged_case_files(seed):
    chance = random.Random(seed)
    ends = Counter(run_somehow(damaged(json.dumps(case), PIECES, chance)) for case in CASES * 2)
    assert min(ends["ran"], ends["refused"]) > 30
