"""A case, its output and its scripts as files. Each is made only when it is asked for."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from engine.api import run
from engine.case import Case
from engine.case.errors import CaseError, Refused
from engine.case.tensor import npy_bytes
from engine.export.scripts import SCRIPTS
from pages.views.document.work import AnyCase
from pages.views.shell import download, plain, section

from .observed import with_pasted_output


def downloads(case: AnyCase) -> None:
    if expander := section("Download", "download"):
        with expander, st.container(gap="xsmall"):
            whole = with_pasted_output(case) if isinstance(case, Case) else case
            case_file_button(whole, "case_file", width="stretch")
            if isinstance(case, Case):
                with suppress(CaseError):  # past a limit, which the page already says
                    _output_button(case)
                    _script_buttons(case)


def case_file_button(case: AnyCase, key: str, **options: Any) -> None:
    def case_file() -> str:
        keys = (
            f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in case.to_json().items()
        )
        return "{\n" + ",\n".join(keys) + "\n}\n"

    download("Case file", case_file, "case.json", key=key, **options)


def _output_button(case: Case) -> None:
    result = run(case)
    if (output := result.output) is None:
        st.caption(f"No output. {plain(result.refused or result.undefined)}")
        return

    download("Output as .npy", partial(npy_bytes, output), "output.npy", width="stretch")


def _script_buttons(case: Case) -> None:
    for title, script_of in SCRIPTS.items():
        try:
            script = script_of(case)
        except Refused as refusal:
            st.caption(f"No {title} script. {plain(refusal)}")
        else:
            name = f"case_in_{title.lower().replace(' ', '')}.py"
            download(f"{title} script", partial(str, script), name, width="stretch")
