"""Using the controls of an `AppTest` by their labels, as a user does."""

import io
import json
from urllib.parse import parse_qsl

import numpy as np
from PIL import Image

from engine.readers.cases import parse_case

_KINDS = ("number_input", "selectbox", "toggle", "text_input", "text_area", "file_uploader")


def control(app, label):
    widgets = [widget for kind in (*_KINDS, "button_group") for widget in app.get(kind)]
    (found,) = (widget for widget in widgets if widget.label == label)
    return found


def change(app, label, value):
    control(app, label).set_value(value)
    return rerun(app)


def open_section(app, label):
    (expander,) = (one for one in app.expander if one.label == label)
    app.session_state["open_sections"] = {*open_sections(app), expander.key}
    return rerun(app)


def open_sections(app):
    return app.session_state.get("open_sections", set())


def rerun(app):
    """A browser reports which expanders are open with every run, and `AppTest` does not."""
    for key in open_sections(app):
        app.session_state[key] = True
    app.run()
    assert not app.exception, "\n".join([app.exception[0].value, *app.exception[0].stack_trace])
    return app


def document(app):
    return app.session_state["tab"].document


def link(app):
    """The parameters that the page has last told the browser to show in its address."""
    return dict(parse_qsl(app.session_state["tab"].steps[-1]["link"]))


def case_in_address(app):
    return parse_case(json.loads(link(app)["case"]))


def boards(app):
    return [one for one in app.get("bidi_component") if "board" in one.proto.component_name]


def picture(size=224):
    """Seeded RGB pixels, and their PNG file."""
    pixels = np.random.default_rng(0).integers(0, 256, (size, size, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return pixels, file.getvalue()


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return rerun(app)
