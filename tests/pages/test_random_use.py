"""Every page's controls, driven at random. PADSCOPE_FUZZ=20 makes twenty times as many walks."""

import json
import random

import pytest
from streamlit.runtime.state.common import TESTING_KEY

from pages.views.shell.navigation import PAGES
from tests.engine.random_cases import LENGTH, random_cases
from tests.pages.controls import boards, open_sections, picture, rerun

STEPS = 25
LISTS = {"lessons", "gallery", "model"}  # these need not show a board
NUMBERS = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 12, 40, -1, -3, 200, 2**20 + 1, 10**12]
TEXTS = ["", "0", "-inf", "nan", "300", "1.5", "1 2\n3 4", "[[1, 2], [3", "tensor([1., ...])", "é*"]
FILES = [
    ("empty.csv", b""),
    ("rows.csv", b"1;2;3\n4;5;6\n"),
    ("raw.bin", bytes(range(100))),
    ("photo.png", picture(9)[1]),
    ("cut.png", picture(9)[1][:60]),
    ("case.json", json.dumps(next(random_cases(0, 1)).to_json()).encode()),
]


def type_number(widget, draw):
    """A browser lets only numbers within the widget's bounds through."""
    is_float = widget.proto.data_type == widget.proto.FLOAT
    number = draw.choice([0.001, 0.5, 1e30, *map(float, NUMBERS)] if is_float else NUMBERS)
    widget.set_value(type(number)(min(max(number, widget.proto.min), widget.proto.max)))


def upload(widget, draw):
    name, data = draw.choice(FILES)
    widget.clear().upload(name + "".join(widget.allowed_type[:1]), data)


def pick(widget, draw):
    """By label, as a browser does. `AppTest` would put the label through `format_func` again."""
    widget.root.session_state[TESTING_KEY][widget.id] = str
    if widget.options:
        option = draw.choice(widget.options)
        widget.set_value([option] if isinstance(widget.value, list) else option)


ACTIONS = {
    "number_input": type_number,
    "slider": lambda widget, draw: widget.set_value(
        type(widget.value)(draw.choice([widget.min, widget.max]))
    ),
    "text_input": lambda widget, draw: widget.set_value(draw.choice(TEXTS)),
    "text_area": lambda widget, draw: widget.set_value(draw.choice(TEXTS)),
    "toggle": lambda widget, _: widget.set_value(not widget.value),
    "checkbox": lambda widget, _: widget.set_value(not widget.value),
    "button": lambda widget, _: widget.click(),
    "file_uploader": upload,
    **dict.fromkeys(["selectbox", "radio", "multiselect", "button_group"], pick),
}


def use_a_control(app, draw):
    """Each kind of control is as likely as any other, however many numbers the page has."""
    kinds = {kind: [one for one in app.get(kind) if not one.disabled] for kind in ACTIONS}
    kinds["expander"] = [one for one in app.expander if one.key]
    kind = draw.choice([kind for kind in [*kinds, "number_input"] if kinds[kind]])
    widget = draw.choice(kinds[kind])
    if kind == "expander":
        app.session_state["open_sections"] = open_sections(app) ^ {widget.key}
    else:
        ACTIONS[kind](widget, draw)
    print(widget.label, repr(getattr(widget, "value", ""))[:60])  # shown if the test fails


@pytest.mark.parametrize("seed", range(2 * LENGTH))
@pytest.mark.parametrize("path", PAGES)
def test_each_run_ends_in_a_result_or_a_message(open_page, path, seed):
    draw = random.Random(f"{path} {seed}")
    case = next(random_cases(draw.random(), 1, rank=draw.choice([1, 2, 2, 3])))
    app = open_page(path, case.to_json() if seed % 2 else None)
    rerun(app)
    for _ in range(STEPS):
        use_a_control(app, draw)
        rerun(app)
        said = app.main.error or app.main.warning or app.main.info or app.main.success
        assert boards(app) or said or app.session_state["current_page"] in LISTS
