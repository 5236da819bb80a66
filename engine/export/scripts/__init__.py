"""Scripts that reproduce a case without Padscope. Each raises `Refused` where it cannot."""

from collections.abc import Callable

from ...case import Case
from .in_numpy import numpy_script
from .in_onnxruntime import onnxruntime_script
from .in_pytorch import pytorch_script

SCRIPTS: dict[str, Callable[[Case], str]] = {
    "PyTorch": pytorch_script,
    "ONNX Runtime": onnxruntime_script,
    "NumPy": numpy_script,
}
