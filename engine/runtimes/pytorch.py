"""PyTorch on the CPU, for floats."""

from ..case.errors import NotMirrored, refuse_if
from ..case.layouts import RANKS, is_symmetric
from ..core.geometry import Geometry
from ..core.plan import Plan
from ..core.steps import Divide, Finish, Root, Times
from . import caveats, common, spelling
from .runtime import Runtime


def _place(geometry: Geometry) -> Geometry:
    is_conv = geometry.operator.name == "conv"
    if not is_conv:
        common.refuse_pad_mode(geometry)
    is_same = all(a.stride == 1 and a == a.padded_as("same_upper") for a in geometry.axes)
    refuse_if(
        not is_symmetric(geometry.pads) and not (is_conv and is_same),
        f"padding {list(geometry.pads)} is neither symmetric nor 'same' on a stride-1 convolution",
    )
    if geometry.transposed and min(axis.output_size for axis in geometry.axes) == 0:
        raise NotMirrored("an output of size 0 is empty or refused, depending on batch and groups")
    common.refuse_empty_output(geometry)
    if geometry.operator.weighted:
        _check_convolution(geometry)
    elif not geometry.adaptive:
        _check_pool(geometry)
    return geometry


def _check_convolution(geometry: Geometry) -> None:
    common.refuse_ceil_mode(geometry, "a convolution has no ceil mode")
    mode = geometry.pad_mode
    for axis in geometry.axes:
        refuse_if(
            axis.output_padding >= max(axis.stride, axis.dilation),
            f"output_padding {axis.output_padding} must be below stride {axis.stride} "
            f"or dilation {axis.dilation}",
        )
        pad = max(axis.before, axis.after)
        most = {"reflect": axis.size - 1, "circular": axis.size}.get(mode, pad)
        refuse_if(pad > most, f"{mode} padding {pad} is too wide for {axis.size} pixels")
    refuse_if(mode == "symmetric", "there is no symmetric padding")


def _check_pool(geometry: Geometry) -> None:
    op = geometry.operator.name
    refuse_if(op != "max_pool" and geometry.dilated, f"{op} has no dilation")
    refuse_if(op == "l2_pool" and any(geometry.pads), "l2_pool has no padding")
    is_avg_pool3d = op != "max_pool" and geometry.rank == 3  # lp_pool3d calls it too
    refuse_if(is_avg_pool3d and geometry.dtype == "float16", f"a 3-D {op} has no float16 kernel")
    for axis in geometry.axes:
        refuse_if(
            axis.before > axis.kernel // 2,
            f"padding {axis.before} is more than half of kernel size {axis.kernel}",
        )
        refuse_if(
            is_avg_pool3d and axis.size < axis.kernel,
            f"a 3-D {op} needs an input as large as its kernel, whatever the padding, "
            f"and {axis.size} is below {axis.kernel}",
        )


def _adapt(plan: Plan) -> Plan:
    if plan.operator.name == "l2_pool":
        steps = Divide(), Times(plan.kernel_taps), Root()
        return plan.but(finish=Finish("takes the root of mean square × kernel size", steps)).noting(
            "L2 pooling scales the mean of squares by the whole kernel, so overhang inflates it.",
            when=plan.case.ceil_mode,
        )
    return caveats.on_infinite_weights(common.multiplying_padding(plan)).noting(
        "PyTorch keeps some of these sums in float16, so its last digits may differ.",
        when=plan.transposed and plan.dtype == "float16",
    )


PYTORCH = Runtime(
    "PyTorch",
    "2.13.0",
    common.USUAL_OPERATORS,
    ("float32", "float16"),
    _adapt,
    _place,
    RANKS,
    adaptive=True,
    unmirrored=lambda geometry: geometry.dtype in ("uint8", "int8"),
    upstream=("conv2d", "conv_transpose2d", "max_pool2d", "avg_pool2d", "lp_pool2d"),
    spelling=spelling.PYTORCH,
)
