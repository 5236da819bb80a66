"""`padscope check --exec`, on C programs that are really compiled and run."""

import json
import subprocess
from math import prod
from pathlib import Path

import pytest

from engine.commands import main

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
MAXIMUM = """#include "check.h"
static void pool(const padscope_case *c, padscope_value *output) {
    for (int row = 0; row < c->batch * c->channels; row++)
        for (int o = 0, n = c->width, m = c->output_width; o < m; o++) {
            float most = -INFINITY;
            for (int x = o * n / m; x * m < (o + 1) * n; x++)
                most = fmaxf(most, c->input[row * n + x]);
            output[row * m + o] = fminf(fmaxf(most, c->activation_min), c->activation_max);
        }
}
int main(void) { return padscope_check(pool); }
"""


def built(folder, source, options, flags=()):
    assert main(["check", *options, "--header", str(folder / "check.h")]) == 0
    program = folder / "kernel"
    subprocess.run(["cc", *STRICT, *flags, "-I", folder, source, "-o", program, "-lm"], check=True)
    return program


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    source = Path(__file__).with_name("conv.c")
    return {
        dtype: built(tmp_path_factory.mktemp(dtype), source, ["conv", "--dtype", dtype], flags)
        for dtype, flags in {"float32": [], "int8": ["-DQUANTIZED"]}.items()
    }


@pytest.fixture
def checked(programs, capsys):
    def run(slip, *options, dtype="float32"):
        capsys.readouterr()
        command = f"{programs[dtype]} '{slip}'"
        status = main(["check", "conv", "--exec", command, "--dtype", dtype, *options])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_right_program_passes(checked, dtype):
    status, text = checked("", "--cases", "25", dtype=dtype)
    assert (status, text[:18]) == (0, "All 25 cases agree")


def test_an_adaptive_pool_in_another_rank_and_layout(tmp_path):
    options = ["max_pool", "--rank", "1", "--layout", "NCW"]
    (tmp_path / "pool.c").write_text(MAXIMUM)
    program = built(tmp_path, tmp_path / "pool.c", options)
    assert main(["check", *options, "--adaptive", "--cases", "20", "--exec", str(program)]) == 0


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ("crash", "crashed (Abort"),
        ("hang", "hung"),
        ("exit", "ended before the kernel returned"),
        ("stray write", "1 cell past the end"),
        ("stray read", "reads outside its arrays"),
        ("unwritten", "never writes 1 cell"),
    ],
)
def test_misbehaviour_is_a_failure_that_shrinks(checked, slip, words, no_search):
    status, text = checked(slip, "--json", "--timeout", "1" if slip == "hang" else "60")
    told = json.loads(text)
    assert (status, told["verdict"]) == (1, "differs")
    assert words in told["diagnosis"]["findings"][0]
    assert told["diagnosis"]["verdict"] != "agrees"
    assert prod(told["case"]["input"]["shape"]) <= 4


@pytest.mark.parametrize(("slip", "dtype"), [("stride", "float32"), ("int16", "int8")])
def test_wrong_values_are_diagnosed(checked, slip, dtype, no_search):
    status, text = checked(slip, dtype=dtype)
    assert status == 1
    assert "/diagnose?case=" in text
    assert "Explained" in text or dtype == "int8"


def test_an_option_that_the_kernel_lacks_can_be_fixed(checked, no_search):
    status, text = checked("pad_mode")
    assert (status, "The failure needs `pad_mode`" in text) == (1, True)
    fixes = ["--fix", "pad_mode=zeros", "--fix", "stride=2,1", "--fix", "activation=none"]
    status, text = checked("pad_mode", *fixes, "--cases", "10", "--json")
    assert (status, json.loads(text)["never_varied"]["stride"]) == (0, [2, 1])


def test_a_program_that_skips_everything_is_incomplete(checked):
    status, text = checked("skip", "--cases", "1")
    assert (status, "too few" in text) == (3, True)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--exec", "no-such-program"], "cannot be run"),
        (["--exec", "true"], "before it called padscope_check"),
        (["--exec", "'"], "no command line"),
        (["--exec", "{}", "--dtype", "int8"], "header of another rank, type"),
        (["--exec", "{}", "--fix", "groups"], "as in groups=1"),
        (["--exec", "{}", "--fix", "group=1"], "did you mean 'groups'"),
        (["--exec", "{}", "--timeout", "0"], "above 0"),
        (["--header", "{}.h", "--json"], "no effect"),
    ],
)
def test_bad_input_exits_2(programs, capsys, options, complaint):
    assert main(["check", "conv", *(one.format(programs["float32"]) for one in options)]) == 2
    assert complaint in capsys.readouterr().err
