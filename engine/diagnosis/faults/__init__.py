"""The catalogue of faults. Importing a module enters its faults; docs/diagnosis.md lists them."""

from ..fault import FAULTS
from . import adaptive, arithmetic, channels, fills, inputs, pads, sizes, taps

__all__ = [
    "FAULTS",
    "adaptive",
    "arithmetic",
    "channels",
    "fills",
    "inputs",
    "pads",
    "sizes",
    "taps",
]
