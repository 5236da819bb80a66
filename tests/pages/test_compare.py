"""The Compare page: its pair stays put, its rewrite can be applied, and a fault is drawn."""

from engine import run
from tests.pages.controls import boards, case_in_address, change, control, link, press, rerun

NEGATIVE_SAME = {
    "op": "conv",
    "runtime": "onnxruntime",
    "input": {"shape": [1, 1, 8, 1]},
    "weights": {"shape": [1, 1, 1, 1]},
    "stride": [1, 4],
    "padding": "same_upper",
}
AVERAGE = {"op": "avg_pool", "input": {"shape": [1, 6, 6, 1], "seed": 1}, "kernel": 3, "stride": 2}


def words(app):
    return " ".join(one.value for one in app.main.markdown)


def test_an_edit_does_not_change_against(open_page):
    app = open_page("compare", AVERAGE | {"runtime": "pytorch", "padding": "same"})
    first = control(app, "Against").value
    edited = AVERAGE | {"runtime": "pytorch", "padding": 0, "ceil_mode": True}
    assert control(open_page("compare", edited), "Against").value != first
    change(change(change(app, "Pad bottom", 0), "Pad right", 0), "Ceil mode", True)
    assert control(app, "Against").value == link(app)["against"] == first


def test_same_shows_the_runtimes_own_pads(open_page):
    app = open_page("compare", NEGATIVE_SAME)
    assert control(app, "Pad left").value == -1
    assert control(change(app, "Runtime", "litert"), "Pad left").value == 0


def test_apply_is_one_step_to_the_other_runtimes_result(open_page):
    pool = AVERAGE | {"op": "max_pool", "padding": 1}
    app = open_page("compare", pool | {"runtime": "litert"}, against="pytorch")
    steps = app.session_state["tab"].count
    applied = case_in_address(press(app, "Apply"))
    assert app.session_state["tab"].count == steps + 1
    assert (applied.runtime, link(app)["against"]) == ("litert", "pytorch")
    assert run(applied).output.tolist() == run(pool | {"runtime": "pytorch"}).output.tolist()
    assert "Both give the same result" in words(app)


def test_a_faulty_kernel_stands_beside_the_right_one(open_page):
    faulty = AVERAGE | {"padding": 1, "as_if": {"fault": "divisor_counts_padding"}}
    app = rerun(open_page("compare", faulty))
    assert "The divisor counts padding" in words(app)
    assert "Faulty" in boards(app)[0].proto.json
    assert "Result 1" in words(press(app, "Remove the fault"))


def test_runtimes_do_not_agree_where_no_cell_was_compared(open_page):
    def page(values):
        pool = {"op": "max_pool", "kernel": 2, "input": {"shape": [1, 2, 3, 1], "values": values}}
        return words(open_page("compare", pool | {"runtime": "pytorch"}, against="onnxruntime"))

    everywhere, in_one_window = page([1, "nan", 2, 3, 4, 5]), page(["nan", 1, 2, 3, 4, 5])
    assert "cannot tell" in everywhere
    assert "Not compared" in everywhere
    assert "same result" not in everywhere
    assert "same result" in in_one_window
