"""A case as a call of `torch.nn.functional`."""

from ...case import Case
from ...core.axis import axes_of, pads_of
from .frame import keywords
from .framework import filters, framework_script

IMPORTS = "import torch\nimport torch.nn.functional as F"
_FUNCTIONS = {
    "conv": "conv2d",
    "conv_transpose": "conv_transpose2d",
    "max_pool": "max_pool2d",
    "avg_pool": "avg_pool2d",
    "l2_pool": "lp_pool2d",
}


def pytorch_script(case: Case) -> str:
    return framework_script(case, "pytorch", IMPORTS, write_call)


def write_call(call: Case) -> str:
    top, left, bottom, right = pads_of(*axes_of(call))
    lines, operands = ["image = torch.tensor(x)"], ["image"]
    options: dict[str, object] = {"stride": call.stride}
    if call.pad_mode != "zeros":
        lines.append(f'image = F.pad(image, {(left, right, top, bottom)}, mode="{call.pad_mode}")')
    elif top or left or bottom or right:
        # The only uneven padding that PyTorch takes is this one.
        options["padding"] = (top, left) if (top, left) == (bottom, right) else '"same"'
    if call.weights:
        lines.append(f"filters = torch.tensor({filters(call)}, dtype=image.dtype)")
        operands += ["filters", *["torch.tensor(bias, dtype=image.dtype)"] * bool(call.bias)]
    else:
        operands += [*["2"] * (call.op == "l2_pool"), str(call.kernel_size)]
    for key, default in (("dilation", (1, 1)), ("groups", 1), ("output_padding", (0, 0))):
        if getattr(call, key) != default and (call.weights or key == "dilation"):
            options[key] = getattr(call, key)
    if call.ceil_mode:
        options["ceil_mode"] = True
    if call.op == "avg_pool":
        options["count_include_pad"] = call.count_padding
    arguments = f"{', '.join(operands)}, {keywords(options)}"
    if len(arguments) > 66:
        arguments = f"\n    {', '.join(operands)},\n    {keywords(options)},\n"
    return "\n".join([*lines, f"y = F.{_FUNCTIONS[call.op]}({arguments}).numpy()"])
