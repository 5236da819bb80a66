"""A random walk over all pages shows what `reduce` says. PADSCOPE_FUZZ=5 makes five walks."""

import random
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect

from engine import runtimes
from engine.case.operators import CONVOLUTIONS, OPERATORS, POOLS
from engine.learn.lessons.library import course
from engine.runtimes.xnnpack import XNNPACK
from pages.views.document import Choose, Document, Edit, Look, Open, reduce
from pages.views.document.address import address_of
from pages.views.document.store import PartStore
from pages.views.document.work import PageScope
from pages.views.presets import presets_of
from pages.views.shell.navigation import PAGES
from tests.browser.serving import go_to, link, number, settle
from tests.browser.test_lag import Line
from tests.browser.test_shell import POOL
from tests.engine.random_cases import LENGTH

STEPS_ON_A_PAGE = 2
START = reduce(Document(), Open(POOL), Choose(against="pytorch"))
ACCESS = PageScope(presets_of("access_windows")[0].case)
OFFERED = {
    "indirection": (XNNPACK.operators, ["xnnpack"]),
    "zero-pointer": (XNNPACK.operators, ["xnnpack"]),
    "pooling": (POOLS, runtimes.RUNTIMES),
    "convolution": (CONVOLUTIONS, runtimes.RUNTIMES),
    **dict.fromkeys(["", "compare", "diagnose"], (OPERATORS, runtimes.RUNTIMES)),
}
SCOPES = {
    path: PageScope(POOL | {"op": "conv"} if path == "convolution" else POOL, [*ops], [*names])
    for path, (ops, names) in OFFERED.items()
}


class Walk:
    """Uses the app, and keeps beside it the history that the browser should have."""

    def __init__(self, page, line):
        self.page, self.line = page, line
        self.entries, self.at = [("pooling", START)], 0
        self.entries_before = page.evaluate("history.length") - 1
        self.values = iter(range(8, 999))  # none comes twice, so each is a change

    @property
    def path(self):
        return self.entries[self.at][0]

    @property
    def document(self):
        return self.entries[self.at][1]

    def push(self, *actions, path=None):
        entry = self.path if path is None else path, reduce(self.document, *actions)
        self.entries[self.at + 1 :] = [entry]
        self.at += 1

    def open(self, path):
        if path != self.path:
            go_to(self.page, PAGES[path].title)
            self.push(Look(), path=path)

    def enter(self, field, value):
        field.fill(str(value))
        field.press("Enter")

    def use_a_control(self, second=False):
        """Returns the actions that it stands for."""
        page, value = self.page, next(self.values)
        if self.path in SCOPES:
            draft = SCOPES[self.path].shown(self.document.cases["case"]).draft.case
            shape = list(draft["input"]["shape"])
            shape[1 + second] = value
            self.enter(number(page, "Width" if second else "Height"), value)
            return [Edit(SCOPES[self.path], {"input": {"shape": shape}})]
        if self.path == "access-windows":
            window = ACCESS.shown(self.document.cases.get("access")).draft.case["window"]
            axis, step = ("x", 4) if second else ("y", 1)
            self.enter(number(page, f"End {axis}"), value * step)
            return [Edit(ACCESS, {"window": window | {axis: [0, value * step, step]}})]
        if self.path == "model":
            size = (self.document.choice("size") or "32x32").split("x")
            size[second] = str(value + 32)
            self.enter(number(page, "Width" if second else "Height"), size[second])
            return [Choose(size="x".join(size), layer=4)]
        if self.path == "gallery":
            self.enter(page.get_by_role("textbox", name="Search"), f"word{value}")
            return [Choose(search=f"word{value}")]
        if self.document.choice("lesson"):
            page.get_by_role("button", name="All lessons").click()
            return [Choose(lesson=None, step=None)]
        page.get_by_role("button", name=course()["same"].title).click()
        return [Choose(lesson="same", step=1)]

    def act(self):
        self.push(*self.use_a_control())

    def act_twice_before_a_reply(self):
        with self.line.delaying_replies():
            for second in (False,) if self.path == "lessons" else (False, True):
                self.push(*self.use_a_control(second))
                self.line.wait_for_runs(1 + second)

    def go_back_before_a_reply(self):
        """The user never saw the action's result, so it leaves no entry."""
        if self.at and self.entries[self.at - 1][0] == self.path:
            with self.line.delaying_replies():
                self.use_a_control()
                self.line.wait_for_runs(1)
                self.go_back()
                self.line.wait_for_runs(2)

    def go_back(self):
        if self.at:
            self.page.go_back()
            self.at -= 1

    def go_back_and_forward(self):
        if self.at:
            self.go_back()
            self.check()
            self.page.go_forward()
            self.at += 1

    def reload(self):
        self.page.reload()

    def check(self):
        page, document = self.page, self.document
        settle(page)
        expect(page).to_have_title(f"{PAGES[self.path].title} · Padscope")
        assert link(page) == dict(parse_qsl(address_of(document, self.path, PartStore()).link))
        assert page.evaluate("history.length") - self.entries_before == len(self.entries)
        shown = {}
        if self.path in SCOPES:
            case = SCOPES[self.path].shown(document.cases["case"]).case
            shown = dict(zip(("Height", "Width"), case.input_size, strict=True))
        elif self.path == "access-windows":
            window = ACCESS.shown(document.cases.get("access")).case.window
            shown = {"End x": window.x[1], "End y": window.y[1]}
        elif self.path == "model":
            size = (document.choice("size") or "32x32").split("x")
            shown = dict(zip(("Height", "Width"), size, strict=True))
        elif self.path == "gallery":
            search = page.get_by_role("textbox", name="Search")
            expect(search).to_have_value(document.choice("search"))
        else:
            expect(page.get_by_text("Step 1 of")).to_have_count(document.number("step"))
        for label, value in shown.items():
            expect(number(page, label)).to_have_value(str(value))


MOVES = {
    Walk.act: 3,
    Walk.act_twice_before_a_reply: 3,
    Walk.go_back_before_a_reply: 3,
    Walk.go_back: 2,
    Walk.go_back_and_forward: 2,
    Walk.reload: 1,
}


@pytest.mark.parametrize("seed", range(LENGTH))
def test_the_screen_and_the_history_follow_reduce(page, visit, seed):
    line, draw = Line(page), random.Random(seed)
    walk = Walk(visit("pooling", POOL, against="pytorch"), line)
    for path in draw.sample(list(PAGES), len(PAGES)):
        walk.open(path)
        walk.check()
        for move in draw.choices(list(MOVES), MOVES.values(), k=STEPS_ON_A_PAGE):
            print(walk.path, move.__name__)  # shown if the test fails
            move(walk)
            walk.check()
