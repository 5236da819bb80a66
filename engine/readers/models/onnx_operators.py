"""ONNX's operators in the graph's own terms, and which of them are understood."""

from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import onnx
from onnx import NodeProto, TensorProto, helper

from ...case.schema import Json
from .graph import activation, clean_name

STANDARD, MICROSOFT = "", "com.microsoft"
# The rules were written from the specification up to this opset. A later one may change any.
_NEWEST_OPSET = 29

_WINDOW = "auto_pad kernel_shape pads strides"
_SOFTMAXES = ("Softmax", "LogSoftmax", "Hardmax")


class _Extension(NamedTuple):
    """One of ONNX Runtime's own operators, for which the onnx package has no schema."""

    kind: str
    attributes: str = ""
    taken: slice = slice(None)  # the inputs that are the operands of that kind


_EXTENSIONS = {
    "BiasGelu": _Extension("BiasGelu"),
    "DequantizeLinear": _Extension("DequantizeLinear", "axis"),
    "FastGelu": _Extension("BiasGelu"),
    "FusedConv": _Extension("Conv", f"{_WINDOW} dilations group activation activation_params"),
    "FusedGemm": _Extension(
        "Gemm", "alpha beta transA transB activation activation_alpha activation_beta"
    ),
    "Gelu": _Extension("Gelu"),
    "NhwcMaxPool": _Extension("MaxPool", f"{_WINDOW} dilations ceil_mode"),
    "QGemm": _Extension("Gemm", "alpha transA transB", slice(0, 4, 3)),
    "QLinearAdd": _Extension("Add", taken=slice(0, 4, 3)),
    "QLinearAveragePool": _Extension(
        "QLinearAveragePool", f"{_WINDOW} ceil_mode count_include_pad channels_last"
    ),
    "QLinearConcat": _Extension("Concat", "axis", slice(2, None, 3)),
    "QLinearConv": _Extension("QLinearConv", f"{_WINDOW} dilations group channels_last"),
    "QLinearGlobalAveragePool": _Extension("GlobalAveragePool", "channels_last"),
    "QLinearLeakyRelu": _Extension("Pointwise", "alpha"),
    "QLinearMul": _Extension("Mul", taken=slice(0, 4, 3)),
    "QLinearSigmoid": _Extension("Pointwise"),
    "QLinearSoftmax": _Extension("Softmax", "axis opset"),
    "QuantizeLinear": _Extension("QuantizeLinear", "axis"),
    "QuickGelu": _Extension("Pointwise", "alpha"),
}


def domain_of(name: str) -> str:
    return STANDARD if name == "ai.onnx" else name


def dtype_name(code: int) -> str:
    known = code in helper.get_all_tensor_dtypes()
    return helper.tensor_dtype_to_np_dtype(code).name if known else ""


@lru_cache(maxsize=1024)
def schema_of(op: str, opset: int) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(op, opset)
    except (onnx.defs.SchemaError, TypeError):
        return None


def doubt_about(proto: NodeProto, opset: int) -> str:
    """What is not understood about a node, as words that follow its name, or "" if nothing."""
    domain = domain_of(proto.domain)
    if domain == MICROSOFT and proto.op_type in _EXTENSIONS:
        known = _EXTENSIONS[proto.op_type].attributes.split()
    elif domain != STANDARD:
        return "is an operator that Padscope does not know"
    elif opset > _NEWEST_OPSET:
        return f"is of opset {opset}, and Padscope knows those up to {_NEWEST_OPSET}"
    elif not (schema := schema_of(proto.op_type, opset)):
        return f"is no operator of opset {opset}"
    elif len(proto.input) > schema.max_input:
        return f"has {len(proto.input)} inputs, which is more than opset {opset} gives it"
    else:
        known = list(schema.attributes)
    for attribute in proto.attribute:
        if attribute.name not in known:
            at = f" at opset {opset}" * (domain == STANDARD)
            return f"has the attribute '{clean_name(attribute.name)}', which is not known{at}"
    stated = {attribute.name: attribute for attribute in proto.attribute}
    named = clean_name(stated["auto_pad"].s) if "auto_pad" in stated else ""
    if named in ("", "NOTSET"):
        return ""
    if named not in ("VALID", "SAME_UPPER", "SAME_LOWER"):
        return f"has '{named}' for 'auto_pad', which is not known"
    if "pads" in stated and any(stated["pads"].ints):
        return "has both 'auto_pad' and 'pads', which ONNX forbids"
    return ""


def translate(
    proto: NodeProto, opset: int, inputs: tuple[str, ...], attributes: Json
) -> tuple[str, tuple[str, ...], Json]:
    """An understood node's kind, operands and attributes, as the newest opset would state them."""
    kind = op = proto.op_type
    if proto.domain == MICROSOFT:
        kind, _, taken = _EXTENSIONS[op]
        inputs, opset = inputs[taken], attributes.get("opset", _NEWEST_OPSET)
    added: Json = {}
    if op == "QLinearMatMul":
        kind, inputs = "MatMul", inputs[:4:3]
    elif op in ("Pack", "Unpack"):  # TFLite's operators of these names do something else
        kind = f"{op}Bits"
    elif op == "NhwcMaxPool":
        added = {"channels_last": 1}
    elif op == "Cast":
        added = {"to": dtype_name(attributes.get("to", 0))}
    elif op == "QuantizeLinear":
        added = {"to": dtype_name(attributes.get("output_dtype") or TensorProto.UINT8)}
    elif op in ("FusedConv", "FusedGemm"):
        added = _fused(attributes.get("activation", ""), attributes.get("activation_params"))
    elif kind in _SOFTMAXES and opset < 13:  # these flattened everything from the axis on
        added = {"axis": attributes.get("axis", 1), "to_last_axis": 1}
    elif op == "Upsample" or (op == "Resize" and opset < 11):
        inputs = (*inputs[:1], "", *inputs[1:])
        added = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "simple"}
    elif op == "AveragePool" and opset < 19:  # ONNX Runtime runs these on its max pool's kernel
        added = {"shares_max_pool_kernel": 1}
    elif op == "PRelu" and opset < 7:
        added = {"broadcast": 1}
    elif op == "BatchNormalization" and any(proto.output[1:]):
        added = {"training_mode": 1}
    return kind, inputs, attributes | added


def _fused(name: str, parameters: Any) -> Json:
    return activation(name, {"Relu": (0, inf), "Clip": parameters}.get(name))
