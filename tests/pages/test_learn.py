"""Every lesson step and gallery entry, on its page."""

import json

import pytest

from engine.learn.gallery import bugs
from engine.learn.lessons.library import FOLDER_SETTING, course
from tests.pages.controls import boards, control, rerun

OWN = """format = 1
title = "<b>Mine</b>"
case = { op = "max_pool", input = { shape = [1, 4, 4, 1] }, kernel = 2 }
[[step]]
title = "Look"
text = "It has {output_height} rows. ![picture](http://127.0.0.1:9/x.png)"
"""


def board_of(app):
    (component,) = boards(app)
    return json.loads(json.loads(component.proto.json)["board"])


def press(app, label):
    (button,) = (one for one in app.button if one.label == label)
    button.click()
    return rerun(app)


def words(app):
    return " ".join(one.value for one in app.markdown)


@pytest.mark.parametrize("name", course())
def test_each_step_is_drawn_and_its_case_opens_on_a_full_page(open_page, name):
    for number, step in enumerate(course()[name].steps, 1):
        app = rerun(open_page("lessons", lesson=name, step=str(number)))
        assert board_of(app)["title"] == step.title
        assert not app.error
    (label,) = (one.label for one in app.button if one.label.startswith("Open this case in"))
    assert boards(press(app, label))


@pytest.mark.parametrize("name", bugs())
def test_each_bug_is_drawn_right_beside_wrong(open_page, name):
    app = rerun(open_page("gallery", bug=name))
    panels = {panel["title"]: panel for panel in board_of(app)["panels"]}
    assert panels["Right"]["text"] != panels["Wrong"]["text"]
    assert bugs()[name].url in words(app)
    assert "Cause found" in words(press(app, "Open in Diagnose"))


def test_a_teachers_lesson_comes_from_a_folder_or_an_upload(open_page, tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text(OWN)
    monkeypatch.setenv(FOLDER_SETTING, str(tmp_path))
    uploaded = open_page("lessons")
    control(uploaded, "Lesson file").upload("mine.toml", OWN.encode())
    for app in (open_page("lessons", lesson="mine"), rerun(uploaded)):
        assert app.title[0].value == r"\<b\>Mine\</b\>"
        text = "It has 3 rows. ![picture](http://127.0.0.1:9/x.png)"
        assert board_of(app)["text"] == [[["span", text]]]
