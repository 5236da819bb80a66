"""The words by which people look for a bug, which are often not those of its entry."""

import re
from collections.abc import Iterable

# An entry that holds one phrase of a family is found by all of them.
_FAMILIES = (
    ("avg pool", "average pool", "average pooling", "avg pooling", "mean pool"),
    ("max pool", "max pooling", "maximum pool"),
    ("conv transpose", "transposed convolution", "transpose conv", "deconvolution"),
    ("depthwise", "dwconv", "depthwise conv"),
    ("quantized", "quantization", "quantizing", "quantised", "quantisation"),
    ("dilation", "dilated", "atrous"),
    ("stride", "strided", "strides"),
    ("padding", "padded", "pads"),
    ("rounding", "rounded", "rounds"),
    ("ceil mode", "ceiling"),
    ("zero point",),
    ("float16", "fp16", "f16", "half precision"),
    ("float32", "fp32", "f32"),
    ("onnx runtime", "ort"),
    ("compute library", "arm compute library", "acl"),
    ("litert", "tflite", "tf lite", "tensorflow lite"),
    ("tflite micro", "tflm"),
    ("tensorflow js", "tfjs"),
    ("pytorch", "torch"),
    ("onednn", "dnnl", "mkl dnn"),
)


def words_in(text: str) -> list[str]:
    """The static course has no Python, so its site.js splits a query in the same way."""
    return re.findall(r"[^\W_]+", text.lower().replace("×", "x"))


def searchable(text: str, names: Iterable[str]) -> str:
    """Each word once. A name also comes as one word, as code spells it: "Arm NN" as armnn."""
    phrases = [" ".join(words_in(name)) for name in names]
    own = " ".join([*words_in(text), *phrases])
    for family in _FAMILIES:
        if any(f" {phrase} " in f" {own} " for phrase in family):
            phrases += family
    joined = [phrase.replace(" ", "") for phrase in phrases]
    return " ".join(dict.fromkeys(" ".join([own, *phrases, *joined]).split()))
