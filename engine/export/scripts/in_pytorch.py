"""A case as a call of `torch.nn.functional`."""

from ...case import Case
from ...case.layouts import is_symmetric, pad_pairs
from ...core.axis import axes_of, pads_of
from .frame import keywords
from .framework import filters, framework_script

IMPORTS = "import torch\nimport torch.nn.functional as F"
_OTHER_NAMES = {"l2_pool": "lp_pool"}  # the other operators are named as in Padscope


def pytorch_script(case: Case) -> str:
    return framework_script(case, "pytorch", IMPORTS, write_call)


def write_call(call: Case) -> str:
    function = f"{_OTHER_NAMES.get(call.op, call.op)}{call.rank}d"
    lines, operands = ["image = torch.tensor(x)"], ["image"]
    if call.output_size:
        return f"{lines[0]}\ny = F.adaptive_{function}(image, {_sizes(call.output_size)}).numpy()"
    pads = pads_of(axes_of(call))
    options: dict[str, object] = {"stride": _sizes(call.stride)}
    if call.pad_mode != "zeros":
        last_axis_first = tuple(pad for pair in reversed(pad_pairs(pads)) for pad in pair)
        lines.append(f'image = F.pad(image, {last_axis_first}, mode="{call.pad_mode}")')
    elif any(pads):
        # The only uneven padding that PyTorch takes is "same".
        options["padding"] = _sizes(pads[: call.rank]) if is_symmetric(pads) else '"same"'
    if call.weights:
        lines.append(f"filters = torch.tensor({filters(call)}, dtype=image.dtype)")
        operands += ["filters", *["torch.tensor(bias, dtype=image.dtype)"] * bool(call.bias)]
    else:
        operands += [*["2"] * call.operator.squares, _sizes(call.kernel_size)]
    optional = {
        "dilation": not call.is_plain("dilation") and _sizes(call.dilation),
        "groups": call.weights and call.groups > 1 and call.groups,
        "output_padding": any(call.output_padding) and _sizes(call.output_padding),
        "ceil_mode": call.ceil_mode,
    }
    options |= {name: value for name, value in optional.items() if value}
    if call.operator.divides:
        options["count_include_pad"] = call.count_padding
    arguments = f"{', '.join(operands)}, {keywords(options)}"
    if len(arguments) > 66:
        arguments = f"\n    {', '.join(operands)},\n    {keywords(options)},\n"
    return "\n".join([*lines, f"y = F.{function}({arguments}).numpy()"])


def _sizes(numbers: tuple[int, ...]) -> str:
    """A 1-D function takes a plain number."""
    return str(numbers if len(numbers) > 1 else numbers[0])
