"""How many C kernels with one slip the int8 suites catch, and how large the suites are."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.engine.diagnosis.firmware import programs

from .timing import print_table

_RANDOM_LAYERS = 150


def _tried(style: str, folder: Path) -> tuple[int, int, int, list[str]]:
    """The mutants, those caught, those that change no output, and the slips that were missed."""
    mutants = programs.compiling(list(programs.mutants_of(style)), folder, style)
    program = programs.built(
        folder, style, [programs.source_of(style), *(m.source for m in mutants)]
    )
    right = programs.log_of(program)
    assert programs.passes(right), f"The right kernel {style} fails."
    logs = ((one, programs.log_of(program, n)) for n, one in enumerate(mutants, 1))
    passing = [one for one, log in logs if log == right or programs.passes(log)]

    layers = programs.random_layers(programs.STYLES[style].op, _RANDOM_LAYERS)
    sources = [programs.source_of(style), *(one.source for one in passing)]
    program = programs.built(folder, style, sources, layers)
    right = programs.log_of(program)
    missed = [
        one.change for n, one in enumerate(passing, 1) if programs.log_of(program, n) != right
    ]
    return len(mutants), len(mutants) - len(passing), len(passing) - len(missed), missed


def _sizes(op: str, dtype: str, folder: Path) -> tuple[object, ...]:
    """Of a program that only prints the expected outputs, compiled for size."""
    suite = programs.made_suite(op, dtype=dtype)
    (folder / "suite.h").write_text(suite["header"])
    (folder / "main.c").write_text(
        programs.with_the_headers_loop(programs.COPYING, folder / "suite.h")
    )
    subprocess.run(["cc", "-Os", "-fno-pic", "-c", "main.c"], cwd=folder, check=True)
    text, data, zeroed = map(
        int, subprocess.check_output(["size", "main.o"], cwd=folder).split()[6:9]
    )
    subprocess.run(["cc", "main.c"], cwd=folder, check=True)
    log = programs.log_of(folder / "a.out")
    return (
        op,
        dtype,
        len(suite["cases"]),
        *(f"{n:,}" for n in (text + data, data + zeroed, len(log))),
    )


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        kinds = [("conv", "int8"), ("avg_pool", "int8"), ("max_pool", "int8"), ("conv", "float32")]
        sizes = [_sizes(op, dtype, folder) for op, dtype in kinds]
        print_table(("suite", "type", "cases", "flash, bytes", "RAM, bytes", "log, bytes"), sizes)
        tried = {style: _tried(style, folder) for style in programs.STYLES}
    rows = [(style, *counts, len(missed)) for style, (*counts, missed) in tried.items()]
    print_table(("kernel", "mutants", "caught", "change nothing", "missed"), rows)
    for style, (*_, missed) in tried.items():
        for change in missed:
            print(f"Missed in {style}: {change}")
