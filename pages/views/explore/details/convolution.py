"""One output of a convolution, from its accumulator to the value that is stored."""

import numpy as np
import streamlit as st

from engine.board.scenes.scene import Scene
from engine.board.scenes.working import step_texts
from engine.case.words import number
from engine.core.requantization import multiplier
from pages.views.shell import plain, show_table

from .common import pinned_heading


def show_requantization(scene: Scene) -> None:
    plan, case = scene.plan, scene.plan.case
    assert case.weights
    pinned_heading(scene, "From accumulator to byte at")
    output_scale, output_zero_point = case.output_quantization
    scales = map(number, np.hstack([case.input.scale, plan.weight_scales, output_scale]).tolist())
    st.markdown(
        "A stored integer `q` means `scale × (q − zero point)`. The *multiplier*, input scale × "
        "weight scale / output scale, is {} × {} / {} = ".format(*scales)
        + f"**{number(multiplier(plan).item())}**. This kernel {plan.finish.summary}."
    )
    terms = f"(x − {number(case.input.zero_point)}) × (w − {number(case.weights.zero_point)})"
    total = f"accumulate {terms}" + " and the bias" * (plan.bias is not None)
    rows = [(total, number(scene.steps[0].value.item()))]
    rows += [step_texts(step)[0] for step in scene.steps[1:]]
    real = (scene.output.item() - output_zero_point) * output_scale
    rows.append(("which stands for", number(real)))
    show_table(["Step", "Gives"], ([plain(action), value] for action, value in rows))
