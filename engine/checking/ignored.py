"""Telling a kernel that gets a rare option wrong from one that was never written for it.

A kernel with parameters of its own often takes `case` only for its scales, or `**kwargs` only to
drop what it has no use for. Nobody means it to switch between layouts and the like.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from ..case import Case
from ..case.errors import CaseError
from ..case.layouts import layouts_at
from ..case.schema import Array, Json
from ..core.plan import Plan
from ..diagnosis.calling.kernel import CalledKernel, Declined, KernelFailed
from .attempt import fair_call
from .draws import Drawer
from .space import CaseSpace

_TRIALS, _MOST_DRAWS = 12, 600


def _rare_options(space: CaseSpace) -> Json:
    """Those that this kernel may ignore, each with its default."""
    rare: Json = {"layout": layouts_at(space.rank)[0], "pad_value": None, "output_size": None}
    rare |= {"ceil_mode": False} if space.operator.weighted else {"pad_mode": "zeros"}
    unnamed = set(space.free) - space.kernel.named if "input" in space.kernel.named else ()
    return {key: default for key, default in rare.items() if key in unnamed}


def ignored_options(space: CaseSpace) -> list[str]:
    """The rare options that never change what the kernel does."""
    return [key for key in _rare_options(space) if not any(islice(_reactions(space, key), _TRIALS))]


def _reactions(space: CaseSpace, key: str) -> Iterator[bool]:
    """For cases with that option, whether the kernel does otherwise when it is not told of it."""
    defaults, drawer = _rare_options(space), Drawer(space, seed=0)
    for _ in range(_MOST_DRAWS):
        if (draw := drawer.fresh(grown=0.2))[key] == defaults[key]:
            continue
        with suppress(CaseError):
            case, plan = fair_call(space, draw | defaults | {key: draw[key]})
            is_idle = key in ("pad_mode", "pad_value") and not any(plan.pads)
            if is_idle or getattr(case, key) == defaults[key]:
                continue
            untold = case.model_copy(update={key: defaults[key]})
            first, second = (_behaviour(space.kernel, one, plan) for one in (case, untold))
            if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
                yield not np.array_equal(first, second, equal_nan=True)
            elif first is not None or second is not None:
                yield type(first) is not type(second) or first != second


def _behaviour(kernel: CalledKernel, case: Case, plan: Plan) -> Array | str | None:
    """The output, the kind of failure, or None if the kernel declines."""
    try:
        return kernel(case, plan)
    except KernelFailed as error:
        return error.kind
    except Declined:
        return None
