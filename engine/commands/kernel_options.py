"""The options with which `suite` and `check` are told what a kernel computes."""

from argparse import ArgumentParser, Namespace

from ..case.errors import CaseError
from ..case.layouts import RANKS, layout_at, layouts_at
from ..case.operators import OPERATORS
from ..diagnosis.suite.cases import SUITE_DTYPES
from ..runtimes import RUNTIMES, TEXTBOOK


def add_kernel_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("op", type=str.lower, choices=OPERATORS, help="the operator")
    parser.add_argument(
        "--runtime",
        type=str.lower,
        choices=RUNTIMES,
        help="whose rules the kernel should follow; calls that it refuses are left out "
        f"(default: {TEXTBOOK})",
    )
    parser.add_argument(
        "--dtype",
        type=str.lower,
        choices=SUITE_DTYPES,
        default="float32",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--rank", type=int, choices=RANKS, default=2, help="the spatial axes (default: %(default)s)"
    )
    parser.add_argument(
        "--adaptive", action="store_true", help="for a pool that takes an output size, not a kernel"
    )
    parser.add_argument(
        "--layout",
        type=str.upper,
        choices=[layout for rank in RANKS for layout in layouts_at(rank)],
        default="NHWC",
        help="NHWC and NCHW mean channels last and first at any rank (default: %(default)s)",
    )


def chosen_layout(arguments: Namespace) -> str:
    """What --layout means at --rank."""
    try:
        return layout_at(arguments.rank, arguments.layout)
    except CaseError:
        raise CaseError(
            f"--layout {arguments.layout} needs --rank {len(arguments.layout) - 2}."
        ) from None
