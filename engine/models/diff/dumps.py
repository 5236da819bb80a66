"""The verdict on each of a port's dumps, with a diagnosis where a layer made it."""

from collections import defaultdict

from ...case import Case
from ...case.words import number, size_text, with_and
from ...comparison.prints import evident_print
from ...core.progress import Progress
from ...diagnosis import Diagnosis, diagnose
from ...diagnosis.hypothesis import RUNTIME_PREFIX
from ...readers.models.graph import Node
from ...runtimes import RUNTIMES
from ..values import MALFORMED, NotUnderstood
from .dump_files import Dumps
from .judging import closeness, observed_case
from .operations import Arithmetic, Joining, Scaling
from .port import Cut, Port, is_bare, steps_to
from .result import ModelDiff, Remark, layer_row
from .sliding import Sliding, is_layer
from .tracing import Subject
from .wires import FedInput, Wire, upstream_of


def judge_dumps(subject: Subject, dumps: Dumps, progress: Progress) -> ModelDiff:
    port = Port(subject, dumps)
    progress(0, "Matching the files with the model's tensors")
    assignment, orders = port.likeliest()
    cuts, left = port.cut(assignment, orders)
    verdicts: dict[Node, list[Remark]] = defaultdict(list)
    agreeing: set[Node] = set()
    for done, cut in enumerate(cuts):
        progress(done / len(cuts), f"Checking {cut.file}")
        remarks = _judged(port, cut)
        agreeing |= set() if remarks else {one.node for one in steps_to(cut.wire)}
        for remark in remarks:
            verdicts[remark.a or cut.node].append(remark)
    for node in left:
        if node not in agreeing and node not in verdicts:
            verdicts[node].append(Remark(node, None, "No dump shows its output."))
    for node in agreeing:  # one dump has shown it to be right, though another could not
        verdicts[node] = [remark for remark in verdicts[node] if remark.wrong]
    in_order = sorted(verdicts, key=lambda node: subject.places.get(node, -1))
    remarks = list({(node, one.why): one for node in in_order for one in verdicts[node]}.values())
    rows = [
        layer_row(layer, None, verdicts[node])
        for node, layer in subject.layers.items()
        if node in verdicts
    ]
    notes = []
    if orders[1] is not None:
        place = "first" if orders[1] else "last"
        notes.append(f"Files without a telling shape were read with the channels {place}.")
    if port.rounding:
        notes.append(f"The port rounds as {RUNTIMES[port.rounding].title} does, which is no fault.")
    return ModelDiff(remarks, rows, notes, list(port.rows(assignment, orders)))


def _judged(port: Port, cut: Cut) -> list[Remark]:
    """Nothing, if the dump is right."""
    steps = steps_to(cut.wire)
    try:
        _check_reach(cut.wire)
        case = observed_case(cut.wire, cut.dumped)
        remark = _diagnosed(cut, _diagnosis(port, cut, case)) if case else _compared(cut)
    except (NotUnderstood, *MALFORMED) as error:
        why = f"It was not checked: {str(error).rstrip('.')}."
        return [Remark(node, None, why) for node in [one.node for one in steps] or [cut.node]]
    if remark and remark.wrong and any(_quantizes_when_run(port, one.node) for one in steps):
        why = f"{cut.file} differs, but Padscope does not mirror dynamic quantization."
        remark = Remark(remark.a, None, why)
    if not remark:
        return []
    others = (one.node for one in steps if one.node is not remark.a and is_layer(one))
    return [remark, *(Remark(node, None, "No dump shows its output alone.") for node in others)]


def _quantizes_when_run(port: Port, node: Node) -> bool:
    given, weights = (port.subject.value(name) for name in (*node.inputs, "", "")[:2])
    has_integer_weights = bool(weights.constant and weights.quantization and not given.quantization)
    return has_integer_weights or any(port.whole.wires[name].unscaled for name in node.outputs[:1])


def _check_reach(wire: Wire) -> None:
    """Only what leaves each of a layer's outputs to be seen may lie between it and a dump."""
    for operation in upstream_of(wire):
        if isinstance(operation, FedInput) and operation.values is None:
            raise NotUnderstood(f"there is no whole dump of {operation.node}, which it needs")
        hides = not isinstance(operation, Arithmetic | Scaling | Joining)
        if hides and (hidden := list(filter(is_layer, steps_to(*operation.wires)))):
            raise NotUnderstood(f"no dump shows the output of {hidden[-1].node}")


def _diagnosis(port: Port, cut: Cut, case: Case) -> Diagnosis:
    """A port may round as any real runtime does, and may fold a batch norm in its own way."""
    layer = cut.wire.source
    assert isinstance(layer, Sliding)
    if cut.dumped.real is None:
        return diagnose(case, hurry=True)
    near = closeness(cut.wire, cut.dumped, cut.dtype)
    is_inexact = (layer.folded and not near.wrong) or _has_round_weights(case)
    if (is_inexact and case.tolerance is None) or _has_rounded_input(layer):
        case = case.replace(tolerance=max(near.allowed, case.tolerance or 0))
    if near.wrong:
        return diagnose(case, hurry=True)
    if port.rounding and case.input.quantized:
        as_before = diagnose(case.replace(runtime=port.rounding), hurry=True)
        if as_before.verdict == "agrees":
            return as_before
    diagnosis = diagnose(case, hurry=True)
    for cause, *others in (one.causes for one in diagnosis.explanations):
        if case.input.quantized and cause.startswith(RUNTIME_PREFIX) and not others:
            port.rounding = cause.removeprefix(RUNTIME_PREFIX)
            return diagnose(case.replace(runtime=port.rounding), hurry=True)
    return diagnosis


def _has_rounded_input(layer: Sliding) -> bool:
    return any(isinstance(one, FedInput) and one.step for one in upstream_of(*layer.wires))


def _has_round_weights(case: Case) -> bool:
    """A diagnosis would take them for a print, and allow for lost digits. A model's are exact."""
    held = (one.values for one in (case.weights, case.bias) if one and not case.input.quantized)
    return any(values is not None and evident_print(values) for values in held)


def _diagnosed(cut: Cut, diagnosis: Diagnosis) -> Remark | None:
    if diagnosis.verdict == "agrees":
        return None
    layer, why, fix = cut.wire.source, [diagnosis.summary], ""
    if diagnosis.explanations:
        best = diagnosis.explanations[0]
        why, fix = [f"{best.title}.", best.details], best.fix
    else:
        why += diagnosis.findings
    wrong = diagnosis.verdict != "incomplete"
    if before := [str(one.node) for one in steps_to(*layer.wires)]:
        why.append(
            f"Its input was worked out through {with_and(before)}, so the fault may lie there."
        )
    if wrong and not is_bare(layer.wires[0]) and cut.dumped.real is not None:
        # An input that was worked out here may have been rounded otherwise in the port.
        rounded = any(wire.curve.step for one in steps_to(cut.wire) for wire in one.wires)
        if rounded and not closeness(cut.wire, cut.dumped, cut.dtype).wrong:
            return Remark(
                layer.node,
                None,
                "It is a little off, as rounding its input may explain. That has no dump.",
            )
    case = diagnosis.case
    sides = (lambda: case.replace(observed=None)), None
    return Remark(layer.node, None, " ".join(why), fix, wrong, sides, diagnosis)


def _compared(cut: Cut) -> Remark | None:
    """For what is no convolution or pool, or has more fused in than a case can state."""
    operations = steps_to(cut.wire)
    layers, steps = list(filter(is_layer, operations)), [one.node for one in operations]
    node = layers[0].node if layers else (steps or [cut.node])[-1]
    sides = layers[0].case if layers else None, None
    observed = cut.dumped.observed
    if cut.dumped.real is None:
        if observed.partial or observed.gaps or observed.values is None or not observed.shape:
            raise NotUnderstood(f"{cut.file} does not hold the whole tensor")
        shapes = size_text(observed.shape), size_text(cut.wire.shape)
        return Remark(
            node, None, "Its dump is {}, but should be {}.".format(*shapes), "", True, sides
        )
    found = closeness(cut.wire, cut.dumped, cut.dtype)
    if not found.wrong:
        return None
    way = with_and([str(one) for one in dict.fromkeys([*steps, cut.node])])
    why = (
        f"In {cut.file}, {found.wrong:,} of the {found.cells:,} cells differ, by up to "
        f"{number(found.largest, 3)}, from what the dumps before it give through {way}."
    )
    fix = "Dump the layer's own output as well, to have it diagnosed." * bool(layers)
    return Remark(node, None, why, fix, True, sides)
