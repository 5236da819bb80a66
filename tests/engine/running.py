"""Running generated source, and holding what comes out against the engine."""

import numpy as np

from engine.case.case import to_nhwc
from engine.comparison import Agreement, outcome_of


def output_of(source):
    names = {"print": lambda *values, **options: None}
    with np.errstate(all="ignore"):
        exec(source, names)
    return names["output"]


def agreement_with_engine(case, output):
    sample = outcome_of(case, case.runtime, every_output=True).sample
    nhwc = to_nhwc(output, case.layout)
    if nhwc.shape != sample.plan.nhwc_output_shape or output.dtype != case.input.dtype:
        return Agreement.DIFFERENT
    return sample.agreement(nhwc.reshape(sample.values.shape))
