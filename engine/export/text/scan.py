"""A model's scan as a table of its layers, followed by their hazards."""

from collections.abc import Iterator
from textwrap import fill

from ...case.words import printable
from ...models import wording
from ...models.hazards import Hazard, Severity
from ...models.report import Report
from .printing import Dialect, in_runs, indented

_LONGEST_NAME = 32


def scan_lines(
    report: Report, fail_on: Severity | None, ignore: set[str], dialect: Dialect
) -> Iterator[str]:
    yield wording.summary(report)
    yield from _table(report)
    yield from _details(report, ignore, dialect)
    if fail_on:
        yield f"\n{dialect.fail_on} {fail_on}: {report.verdict(fail_on, ignore)}."


def _table(report: Report) -> Iterator[str]:
    rows = [
        {
            "#": str(layer.number),
            "Name": wording.shortened(layer.name, _LONGEST_NAME),
            **wording.columns(layer),
            "Touched": "?" if touched is None else f"{touched:.0%}",
            "Halo": wording.halo_text(report.tilings[layer]),
            "Hazard": hazards[0].severity if hazards else "",
        }
        for layer, hazards, touched in report.findings
    ]
    if not rows:
        return
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    yield ""
    for row in ({key: key for key in widths}, *rows):
        yield "  ".join(row[key].ljust(width) for key, width in widths.items()).rstrip()
    orders = dict.fromkeys(",".join(wording.padding_sides(one.layer)) for one in report.findings)
    yield f"\nPadding is {' or '.join(orders)}. Touched: the outputs that depend on any padding."
    yield "Halo: what a tile needs for the model up to there, / the multiple to cut at."


def _details(report: Report, ignore: set[str], dialect: Dialect) -> Iterator[str]:
    # Many layers share a hazard word for word.
    sharing: dict[Hazard, list[int]] = {hazard: [] for _, hazard in report.failures}
    for layer, hazard in report.flagged:
        sharing.setdefault(hazard, []).append(layer.number)
    for hazard, numbers in sharing.items():
        layers = f" (layer{'s' * (len(numbers) > 1)} {in_runs(numbers)})" if numbers else ""
        ignored = ", ignored" * (hazard.id in ignore)
        yield f"\n{hazard.severity}: {hazard.title}{layers} [{hazard.id}{ignored}]"
        yield indented(hazard.reason)
        yield from (indented(f"{at}. {step}") for at, step in enumerate(hazard.rewrite, 1))
    if report.skipped:
        yield "\nNot analysed:"
        yield from (indented(f"{node}: {reason}") for node, reason, _ in report.skipped)
    if report.open_inputs:
        yield indented(f"Give {dialect.shape} for {', '.join(report.open_inputs)}.")
    for reason in dict.fromkeys(filter(None, (one.why_not_traced for one in report.findings))):
        yield f"\n{fill(printable(reason), 100)}"
    if report.findings:
        yield f"\n{wording.size_advice(report)}"
    yield fill(printable(wording.tiling_advice(report.tiling)), 100)
