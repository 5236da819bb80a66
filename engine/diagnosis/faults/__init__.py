"""The catalogue of faults. Importing a module enters its faults; docs/diagnosis.md lists them."""

from ..fault import FAULTS
from . import arithmetic, channels, fills, inputs, pads, sizes, taps

__all__ = ["FAULTS", "arithmetic", "channels", "fills", "inputs", "pads", "sizes", "taps"]
