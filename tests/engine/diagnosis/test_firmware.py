"""One header goes out, and one serial log comes back."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.case import Case
from engine.commands import main
from engine.readers.logs import read_logs
from tests.engine.diagnosis.firmware import programs
from tests.engine.diagnosis.firmware.programs import STYLES, built, log_of, made_suite, source_of

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

RELEASED_LOG = (Path(__file__).parents[2] / "data/released_suite.log").read_bytes()
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Werror"]
# As the first release wrote it, without padscope_begin.
RELEASED_LOOP = """{
    static padscope_value output[PADSCOPE_LARGEST_OUTPUT];
    for (int i = 0; i < PADSCOPE_CASE_COUNT; i++) {
        const padscope_case *c = &padscope_cases[i];
        your_kernel(c, output);
        padscope_print(c, output, c->output_height, c->output_width);
    }
}"""
POOL = "max_pool_direct"


@pytest.fixture
def diagnosed(tmp_path, capsys):
    def run(log, *options):
        (tmp_path / "log.txt").write_bytes(log)
        status = main(["diagnose", str(tmp_path / "log.txt"), *options])
        printed = capsys.readouterr().out
        return status, list(
            map(json.loads, printed.splitlines())
        ) if "--json" in options else printed

    return run


@pytest.fixture
def changed(tmp_path):
    """The log of a kernel in which one piece of text was replaced."""

    def log(style, old, new):
        assert old in source_of(style)
        return log_of(built(tmp_path, style, [source_of(style).replace(old, new)]))

    return log


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    return log_of(built(tmp_path_factory.mktemp("right"), POOL, [source_of(POOL)]))


def printed_by(source, folder, compiler=("cc", "-std=c99"), **suites):
    for name, suite in suites.items():
        (folder / f"{name}.h").write_text(suite["header"])
    (folder / "main.c").write_text(source)
    subprocess.run([*compiler, *WARNINGS, "main.c"], cwd=folder, check=True)
    return log_of(folder / "a.out")


def with_released_loop(kernel):
    return f'#include "suite.h"\n{kernel}\nint main(void) {RELEASED_LOOP}\n'


def verdicts(told, verdict):
    return [one["name"] for one in told if one["verdict"] == verdict]


@pytest.mark.parametrize("style", STYLES)
def test_a_right_kernel_passes_and_slips_that_real_layers_show_do_not(style, tmp_path):
    slips = [
        "«stride_x→stride_y»",
        "«int32_t→int16_t» acc",
        "«input_zero_point→output_zero_point»",
        "multipliers«[oc]→[0]»",
        "shifts«[oc]→[0]»",
        "«c->activation_min→-128»)",
        "acc * («1→0» << left)",
        "«-128→-127»",
        "«c->activation_max→127»)",
        "(n * c->«height→output_height»",
        "ic * multiplier« + → - »m",
        "oy« < → <= »",
    ]
    mutants = [one for one in programs.mutants_of(style) if any(s in one.change for s in slips)]
    mutants = random.Random(0).sample(mutants, min(len(mutants), 6))
    # The padded copy has columns to spare, whichever stride counts them.
    mutants = [one for one in mutants if not one.change.startswith("int pitch")]
    program = built(tmp_path, style, [source_of(style), *(one.source for one in mutants)])
    assert programs.passes(log_of(program))
    assert len(mutants) >= 4
    assert [m.change for n, m in enumerate(mutants, 1) if programs.passes(log_of(program, n))] == []


@pytest.mark.parametrize(("op", "dtype"), [("conv", "int8"), ("avg_pool", "uint8")])
def test_no_way_of_rounding_to_nearest_fails_the_default_suite(op, dtype):
    for case in made_suite(op, dtype=dtype)["cases"]:
        for rule in ("litert_reference", "half_up") if op == "conv" else ("half_up", "half_even"):
            output = engine.run(case | {"as_if": {"rounding": rule}}).output
            assert output.ravel().tolist() == case["expect"]["output"]["values"]


def test_literts_own_suite_takes_its_kernel_and_no_other_rounding(tmp_path):
    header, source = (
        made_suite("conv", runtime="litert_reference")["header"],
        source_of("conv_direct"),
    )
    rounding_once = source.replace(
        "divide_by_power(y, right)",
        ("(int32_t)(((int64_t)acc * c->multipliers[oc] + (1LL << (30 - shift))) >> (31 - shift))"),
    )
    program = built(tmp_path, "conv_direct", [source, rounding_once], header)
    assert [programs.passes(log_of(program, n)) for n in (0, 1)] == [True, False]
    assert programs.passes(log_of(built(tmp_path, "conv_direct", [rounding_once])))


@pytest.mark.parametrize("compiler", [("cc", "-std=c99", "-Os"), ("c++", "-xc++", "-std=c++11")])
def test_suites_stand_side_by_side_in_c_and_in_cpp(compiler, tmp_path):
    parts = []
    for number, name in enumerate(["pool", "floats", "conv", "pool"]):
        code = f"{programs.COPYING}\nstatic void run{number}(void) {RELEASED_LOOP}"
        parts += [f'#include "{name}.h"', code.replace("your_kernel", f"kernel{number}")]
    parts.append("int main(void) { run0(); run1(); run2(); run3(); return 0; }\n")
    suites = {
        "pool": made_suite("max_pool"),
        "floats": made_suite("max_pool", dtype="float32"),
        "conv": made_suite("conv"),
    }
    log = printed_by("\n".join(parts), tmp_path, compiler, **suites)
    assert [len(one.cases) for one in read_logs(log)] == [len(s["cases"]) for s in suites.values()]
    assert programs.passes(log)
    assert max(map(len, log.splitlines())) < 80


def test_floats_come_back_exactly_and_without_printf(tmp_path):
    kernel = programs.COPYING.replace(
        "c->expected[i];", "i % 3 ? c->expected[i] / 3e38f : i % 2 ? NAN : -INFINITY;"
    )
    writer = "int puts(const char *);\n#define PADSCOPE_WRITE_LINE(line) puts(line)\n"
    suite = made_suite("max_pool", dtype="float32")
    (log,) = read_logs(printed_by(writer + with_released_loop(kernel), tmp_path, suite=suite))
    values = log.cases[0].outcome.observed.values
    expected = np.float32(suite["cases"][0]["expect"]["output"]["values"]) / np.float32(3e38)
    expected[::6], expected[3::6] = -np.inf, np.nan
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "saved",
    [
        lambda log: b"\xff\xfe\x80boot v1.2 {ok}\n" + log + b"done\n",
        lambda log: log.replace(b"\n", b"\r\n").replace(b"@", b"[00:01.5] <inf> app@1: @"),
        lambda log: log.replace(b"@", b"\x1b[32m@").replace(b"\n", b"\x1b[0m\ntick\n"),
        lambda log: log.replace(b"\n", b""),
        lambda log: log.decode().encode("utf-16"),
        lambda log: log[: len(log) // 2] + b"\0reset\n" + log,
        lambda log: log + log,
        lambda log: log.replace(b" 3/31 2:", b" 3/31 2:7") + log.replace(b" 3/31 3:", b""),
    ],
)
def test_a_log_is_read_however_it_was_saved(saved, right):
    assert saved(right) != right
    assert programs.passes(saved(right))


def test_a_skipped_case_is_said_and_does_not_fail(right, diagnosed):
    status, text = diagnosed(right)
    assert status == 0
    assert '"reflected padding": Skipped' in text
    assert verdicts(engine.diagnose_log(right), "skipped") == ["reflected padding"]


def test_a_log_of_nothing_but_skips_is_incomplete(tmp_path, diagnosed):
    source = with_released_loop("").replace(
        "your_kernel(c, output);", "padscope_skip(c); continue;"
    )
    assert diagnosed(printed_by(source, tmp_path, suite=made_suite("max_pool")))[0] == 3


def test_no_damaged_line_changes_an_output(right):
    chance = random.Random(0)
    lines = right.splitlines(keepends=True)
    for _ in range(12):
        at = chance.choice([n for n, line in enumerate(lines) if line.split()[2][:1].isdigit()])
        flipped = bytearray(lines[at])
        flipped[chance.randrange(len(flipped) - 1)] ^= 1
        damaged = b"".join([*lines[:at], chance.choice([flipped, b""]), *lines[at + 1 :]])
        (log,) = read_logs(damaged)
        lacks = [one.outcome.name for one in log.cases if not isinstance(one.outcome, Case)]
        assert sorted(lacks) == ["DAMAGED", "SKIPPED"]


def test_a_log_without_an_intact_line_says_so(right):
    with pytest.raises(engine.CaseError, match="none of its lines is intact"):
        engine.diagnose_log(b"\n".join(line[:24] for line in right.splitlines()))


@pytest.mark.parametrize(("number", "name"), [(1, "no padding"), (10, "dilation")])
def test_a_crash_is_incomplete_and_names_its_case(number, name, changed, diagnosed):
    log = changed(
        POOL, "int32_t y = -128;", f"int32_t y = -128; if (c->number == {number}) abort();"
    )
    status, text = diagnosed(log + b"HardFault\n" + log)
    assert status == 3
    assert f'Case {number} "{name}": The log stops here' in text


def test_the_released_loop_names_a_crash_even_if_the_capture_began_late(tmp_path, diagnosed):
    kernel = "#include <stdlib.h>\n" + programs.COPYING.replace(
        "    for", "    if (c->number == 10) abort();\n    for"
    )
    log = printed_by(with_released_loop(kernel), tmp_path, suite=made_suite("max_pool"))
    status, told = diagnosed(log[len(log) // 2 :], "--json")
    assert (status, told[9]["name"], told[9]["verdict"]) == (3, "dilation", "incomplete")
    assert told[9]["summary"].startswith("The log stops here")


def test_a_case_that_was_not_declined_must_be_there(right, diagnosed):
    log = b"\n".join(line for line in right.splitlines() if b" skip:" not in line)
    status, told = diagnosed(log, "--json")
    assert (status, verdicts(told, "incomplete")) == (3, ["reflected padding"])


def test_a_right_run_does_not_hide_a_wrong_one(right, changed, diagnosed):
    wrong = changed(POOL, "y = -128;", "y = c->number == 11 ? 0 : -128;")
    status, text = diagnosed(wrong + right)
    assert status == 1
    assert "Case 11 gave 2 different results" in text


def test_a_write_past_the_output_is_a_finding(changed, diagnosed):
    status, text = diagnosed(changed(POOL, "n < c->batch", "n <= c->batch - (c->number != 2)"))
    assert status == 1
    assert 'Case 2 "padding of 1": The kernel wrote past the end' in text


@pytest.mark.parametrize(
    ("style", "old", "new", "cause"),
    [
        (POOL, "y = -128;", "y = c->input_zero_point;", "max_init_zero"),
        ("depthwise_padded", "padded, c->input_zero_point", "padded, 0", "pad_raw_zero"),
        ("conv_direct", "ox * c->stride_x", "ox * c->stride_y", "loop:ix"),
    ],
)
def test_one_bug_gets_one_explanation(style, old, new, cause, changed, diagnosed):
    log = changed(style, old, new)
    status, told = diagnosed(log, "--json")
    wrong = [one for one in told if one["verdict"] not in ("agrees", "skipped")]
    assert status == 1
    assert {str([e["causes"] for e in one["explanations"]]) for one in wrong} == {str([[cause]])}
    assert len({one["explanations"][0]["title"] for one in wrong}) == 1
    assert all(one["explanations"][0][key] for one in wrong for key in ("details", "fix"))
    (cases,) = (suite.cases for suite in read_logs(log))
    for one in wrong:
        case = cases[one["case"] - 1].outcome
        output = engine.run(case.replace(as_if=one["explanations"][0]["as_if"])).output
        assert np.array_equal(output.ravel(), case.observed.values)


def test_a_filled_in_file_is_ranked_too(diagnosed):
    lines = []
    for case in made_suite("max_pool")["cases"][:4]:
        output = engine.run(case | {"as_if": {"fault": "max_init_zero"}}).output
        lines.append(json.dumps(case | {"observed": {"values": output.ravel().tolist()}}))
    status, text = diagnosed("\n".join(lines).encode())
    assert (status, text.count("(max_init_zero)"), "\n2. " in text) == (1, 1, False)
    assert diagnosed("\n".join(lines).encode(), "--markdown")[1].count("\n## ") == 1


def test_the_first_releases_log_is_still_read(diagnosed):
    lines = RELEASED_LOG.splitlines(keepends=True)
    assert diagnosed(b"> ".join([b"boot\r\n", *lines[:3], *lines[4:]]))[0] == 0
    assert diagnosed(lines[4])[0] == 0
    status, text = diagnosed(b"".join(lines[:2]))
    assert status == 3
    assert 'Case 3 "equal padding at stride 2": The log stops here' in text
    assert "Lines are damaged" in diagnosed(b"".join(lines[:2])[:-20])[1]


def test_options_of_a_case_file_are_refused_for_a_log(right, diagnosed, tmp_path):
    assert diagnosed(right, "--probe", str(tmp_path))[0] == 2
