"""What the tests of the tensor readers share."""

from io import BytesIO

import numpy as np

from engine.case import Case
from engine.case.observed import Observed
from engine.readers.tensors import read_input, read_observed

GRID = np.array([[5, -3, 12, 7], [-20, 9, 4, -1], [8, 15, -6, 2]])


def as_input(data, shape=(1, 3, 4, 1), layout="NHWC", name="", choices=None, **like):
    return read_input(data, name, {"shape": list(shape), **like}, layout, choices)


def values_of(data, *arguments, **keywords):
    return as_input(data, *arguments, **keywords).tensor["values"]


def case_giving(shape, layout="NHWC", **tensor):
    """A 3×3 pool whose output has that shape."""
    pool = {"op": "max_pool", "kernel": 3, "padding": 1, "layout": layout}
    return Case.parse(pool | {"input": {"shape": shape, **tensor}})


def as_observed(data, shape=(1, 3, 4, 1), layout="NHWC", name="", choices=None, **tensor):
    reading = read_observed(data, name, case_giving(shape, layout, **tensor), choices)
    return Observed.parse(reading.tensor)


def saved(write, *arrays, **keywords):
    file = BytesIO()
    write(file, *arrays, **keywords)
    return file.getvalue()


def lines(rows, cell="{}", between=" ", prefix=""):
    return "".join(
        prefix.format(number) + between.join(cell.format(value) for value in row) + "\n"
        for number, row in enumerate(np.asarray(rows).tolist())
    )
