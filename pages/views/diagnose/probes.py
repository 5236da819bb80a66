"""Better inputs to run the user's kernel on."""

from functools import partial

import streamlit as st

from engine.case import Case
from engine.case.tensor import npy_bytes
from engine.diagnosis import Diagnosis
from engine.diagnosis.probes import Probe, most_revealing
from engine.export.c_files import probe_header
from pages.views.editor import CASE
from pages.views.shell import button, download, plain

_SHOWN_VALUES = 2_000


def show_doubt(diagnosis: Diagnosis) -> None:
    if diagnosis.doubt and diagnosis.probe:
        advice = "Run your kernel on this probe, an input that shows the difference."
        st.warning(f"{plain(diagnosis.doubt)} {advice}", icon=":material/visibility_off:")
        _offer(diagnosis.probe, "telling")
    elif diagnosis.doubt:
        st.caption(plain(diagnosis.doubt))


def show_next_steps(case: Case) -> None:
    box = st.expander("Cannot dump the layer's input?", key="probe", on_change="rerun")
    if box.open:
        probe, exposed = most_revealing(case)
        with box:
            st.markdown(
                "Feed the layer a **probe** instead: signed, shuffled values on which "
                f"{len(exposed)} known faults change this layer's output. Then choose "
                "*Use as the input* and paste what came out."
            )
            _offer(probe, "revealing")
            if sum(values.size for values in probe.tensors.values()) <= _SHOWN_VALUES:
                st.code(probe_header(probe), "c", height=260)
    with st.expander("Wrote the kernel yourself?"):
        st.markdown(
            "`suite` writes edge cases that between them expose every fault that applies, as "
            "JSONL and as a C header. `diagnose` takes the filled-in file back."
        )
        options = f"--runtime {case.runtime} --dtype {case.input.dtype} --layout {case.layout}"
        options += f" --rank {case.rank}" * (case.rank != 2) + " --adaptive" * bool(
            case.output_size
        )
        st.code(f"padscope suite {case.op} {options}\npadscope diagnose results.jsonl", "bash")


def _offer(probe: Probe, key: str) -> None:
    labels = {"input": "Input", "weights": "New weights", "expected": "Expected output"}
    if not probe.new_weights:
        del labels["weights"]
    with st.container(horizontal=True, gap="xsmall"):
        for name, label in labels.items():
            data = partial(npy_bytes, probe.tensors[name])
            download(f"{label} as .npy", data, f"probe_{name}.npy", key=f"{key}_{name}")
        download("C arrays", partial(probe_header, probe), "probe.h", key=f"{key}_header")
        button("Use as the input", partial(CASE.switch_to, probe.case), key=f"{key}_use")
