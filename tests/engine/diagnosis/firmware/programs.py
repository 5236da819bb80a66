"""Right int8 kernels in C, mechanical slips in them, and programs that run them over a suite."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import engine
from engine.case import Case
from engine.diagnosis.probes import Probe
from engine.diagnosis.suite.data import without_ties
from engine.export.c_files import suite_header
from engine.readers.logs import Lack, read_logs

HERE = Path(__file__).parent


class Style(NamedTuple):
    op: str
    takes: str  # the cases that it is meant for, in C


STYLES = {
    "conv_direct": Style("conv", "1"),
    "conv_im2col": Style("conv", "c->groups == 1"),
    "depthwise_padded": Style("conv", "c->groups == c->channels"),
    "avg_pool_hoisted": Style(
        "avg_pool", "c->dilation_y * c->dilation_x == 1 && !c->count_padding"
    ),
    "max_pool_direct": Style("max_pool", "1"),
}

_ALIKE = [
    ("stride_y", "stride_x"),
    ("dilation_y", "dilation_x"),
    ("kernel_y", "kernel_x"),
    ("pad_top", "pad_left", "pad_bottom", "pad_right"),
    ("height", "width", "output_height", "output_width"),
    ("channels", "output_channels"),
    ("input_zero_point", "output_zero_point"),
    ("activation_min", "activation_max"),
    ("oy", "ox"),
    ("ky", "kx"),
    ("iy", "ix"),
    ("oc", "ic"),
    ("inputs", "filters"),
]
# Each is a pattern, and what may stand in the place of one match.
_SLIPS = [
    *(
        (rf"\b{name}\b", [one for one in names if one != name])
        for names in _ALIKE
        for name in names
    ),
    (r" \+ ", [" - "]),
    (r" - ", [" + "]),
    (r" \* ", [" + "]),
    (r" / ", [" % "]),
    (r" < ", [" <= "]),
    (r" > ", [" >= ", " < "]),
    (r" >= ", [" > "]),
    (r" [+-]= ", [" = "]),
    (r" \|\| ", [" && "]),
    (r" && ", [" || "]),
    (r"\b0\b", ["1"]),
    (r"\b1\b", ["0", "2"]),
    (r"-128", ["-127", "0"]),
    (r"\bint32_t(?= \w+ =)", ["int16_t", "int8_t", "uint32_t"]),
    (r"\bint(?= \w+ =)", ["int8_t"]),
    (r"\(int64_t\)(?=a)", [""]),
    (r"\bint8_t(?= \*\w+ =)", ["uint8_t"]),
    (r"\[oc\]", ["[0]"]),
    (r"\bn(?= \*)", ["0"]),
    (r"c->(stride|dilation)_.", ["1"]),
    (r"c->(pad_\w+|\w+_zero_point|bias\[oc\])", ["0"]),
    (r"c->input_zero_point", ["-(int8_t)-c->input_zero_point"]),
    (r"c->activation_min", ["-128"]),
    (r"c->activation_max", ["127"]),
    (r"c->input\[", ["(uint8_t)c->input["]),
    (r"if \(y [<>] c->activation.*", [""]),
]

# Each run has a process of its own, so one program can hold many kernels, and any may crash.
_MAIN = """
int main(int count, char **words) {{
    static padscope_value output[PADSCOPE_LARGEST_OUTPUT];
    static void (*const kernels[])(const padscope_case *, int8_t *) = {{{kernels}}};
    for (int i = 0; i < PADSCOPE_CASE_COUNT; i++) {{
        const padscope_case *c = &padscope_cases[i];
        if (strcmp(c->pad_mode, "zeros") || !({takes})) {{
            padscope_skip(c);
            continue;
        }}
        padscope_begin(c, output);
        /* A kernel that hangs is ended after a tenth of a second of processor time. */
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){{{{0, 0}}, {{0, 100000}}}}, NULL);
        kernels[count > 1 ? atoi(words[1]) : 0](c, output);
        padscope_print(c, output, c->output_height, c->output_width);
    }}
    return 0;
}}
"""
# A kernel that is right for any operator and type, because it looks the answer up.
COPYING = """
static void your_kernel(const padscope_case *c, padscope_value *out) {
    int cells = c->batch * c->output_height * c->output_width * c->output_channels;
    for (int i = 0; i < cells; i++) out[i] = c->expected[i];
}
"""
_SHARED_NAMES = r"\b(kernel|gather|larger|requantize|high_mul|divide_by_power)(?=\()"


class Mutant(NamedTuple):
    source: str
    change: str


@cache
def made_suite(op, **options):
    return engine.suite(op, **{"dtype": "int8"} | options)


def source_of(style):
    helpers = (HERE / "requantize.c").read_text() * (STYLES[style].op == "conv")
    return helpers + (HERE / f"{style}.c").read_text()


def mutants_of(style):
    """Every kernel with one slip, unless the slip would not compile."""
    source = source_of(style)
    for pattern, replacements in _SLIPS:
        for found in re.finditer(pattern, source):
            before, after = source[: found.start()], source[found.end() :]
            line = before.rpartition("\n")[2].lstrip(), after.partition("\n")[0]
            for new in replacements:
                yield Mutant(before + new + after, f"{line[0]}«{found[0]}→{new}»{line[1]}")


def compiling(mutants, folder, style):
    """Those of the mutants that are still C."""
    _write(folder, style, [one.source for one in mutants], made_suite(STYLES[style].op)["header"])
    told = subprocess.run(["cc", "-w", "-fsyntax-only", "main.c"], cwd=folder, capture_output=True)
    broken = {int(one) for one in re.findall(rb"kernel(\d+):\d+:\d+: error", told.stderr)}
    return [one for number, one in enumerate(mutants) if number not in broken]


def _write(folder, style, sources, header):
    parts = ['#include <stdlib.h>\n#include <sys/time.h>\n#include "suite.h"']
    for number, source in enumerate(sources):
        source = re.sub(r"\b(columns|padded)\b", rf"\g<1>{number}", source)
        parts += [f'#line 1 "kernel{number}"', re.sub(_SHARED_NAMES, rf"\g<1>{number}", source)]
    kernels = ", ".join(f"kernel{number}" for number in range(len(sources)))
    parts += ['#line 1 "main"', _MAIN.format(kernels=kernels, takes=STYLES[style].takes)]
    (folder / "suite.h").write_text(header)
    (folder / "main.c").write_text("\n".join(parts))


def built(folder, style, sources, header=None):
    """A program that runs the kernel whose number it is given."""
    folder.mkdir(exist_ok=True)
    _write(folder, style, sources, header or made_suite(STYLES[style].op)["header"])
    subprocess.run(["cc", "-w", "-fwrapv", "main.c"], cwd=folder, check=True)
    return folder / "a.out"


def log_of(program, number=0):
    return subprocess.run([program, str(number)], capture_output=True, timeout=60).stdout


def passes(log):
    """Whether `diagnose` would exit 0. This spares it the search for causes."""
    cases = [one for suite in read_logs(log) for one in suite.cases if one.outcome != Lack.SKIPPED]
    return bool(cases) and all(map(_is_right, cases))


def _is_right(logged):
    if isinstance(case := logged.outcome, Lack) or logged.overran:
        return False
    return np.array_equal(engine.run(case).output.ravel(), case.observed.values.ravel())


def random_layers(op, count):
    """A header of random int8 layers. It tells whether a slip changes anything at all."""
    random, edges = np.random.RandomState(1), []
    while len(edges) < count:
        kernel, size = random.randint(1, 5, 2), random.randint(5, 14, 2)
        channels, zero_point = random.choice([1, 2, 3, 5, 17]), random.choice([-128, -40, 0, 90])
        values = random.randint(-128, 128, (random.randint(1, 3), *size, channels), np.int8)
        case = {
            "op": op,
            "name": "random",
            "input": {"values": values, "scale": 0.05, "zero_point": zero_point},
            "kernel": kernel,
            "stride": random.randint(1, 4, 2),
            "dilation": random.choice([1, 1, 2], 2),
            "padding": random.randint(0, np.tile(kernel, 2)),
            "activation": [None, (0, 3), (-1, 1)][random.randint(3)],
        }
        if op == "conv":
            groups = random.choice([1, channels])
            shape = (groups * random.randint(1, 4), *kernel, channels // groups)
            scales = (2.0 ** random.uniform(-11, -7, shape[0])).tolist()
            weights = {"values": random.randint(-127, 128, shape, np.int8), "scale": scales}
            case |= {"groups": groups, "weights": weights, "output": {"zero_point": 7}}
            case["bias"] = random.randint(-40_000, 40_000, shape[0], np.int32)
        if engine.run(case).output is not None:
            edges.append(Probe(without_ties(Case.parse(case)), False))
    return suite_header(edges)


def with_the_headers_loop(kernel, header):
    """A program whose `main` is the loop in the header's opening comment."""
    loop = "\n".join(re.findall(r"(?m)^ \*     (.*)", header.read_text()))
    return f'#include "{header.name}"\n{kernel}\nint main(void) {{\n{loop}\nreturn 0;\n}}\n'
