"""Every kernel with every single slip, made mechanically from its syntax tree."""

import ast
import inspect
from functools import cache
from typing import NamedTuple

from tests.engine.diagnosis.mutants import kernels

# A name is mistaken for another of its family.
FAMILIES = [
    set(family.split())
    for family in (
        "H W OH OW PH PW",
        "KH KW",
        "TH TW",
        "C OC GI M",
        "sh sw dh dw",
        "pt pl pb pr",
        "oy ox iy ix",
        "ky kx",
        "ty tx",
        "i j",
        "row column",
        "oc ic c g",
        "top left",
        "ky0 kx0",
        "ky1 kx1",
        "y0 x0",
        "y1 x1",
        "zx zy",
        "lo hi",
        "min max",
    )
]
SIZES = set().union(*FAMILIES[:6], {"N", "K"})
OTHER_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.FloorDiv: [ast.Mod],
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}


class Mutant(NamedTuple):
    kernel: str  # the right one's name
    slip: str  # such as "12: ox * sw → ox * sh"
    source: str

    def function(self):
        """It may raise where C would crash, as on a division by zero."""
        scope = dict(vars(kernels))
        exec(self.source, scope)
        return scope[self.kernel]


@cache
def mutants(kernel):
    """Some change nothing on a given case. A few change nothing on any."""
    source = inspect.getsource(getattr(kernels, kernel))
    lines, tree = source.splitlines(), ast.parse(source).body[0]
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} | {"min", "max"}
    found = {}
    for statement in filter(_may_slip, tree.body):
        for node in ast.walk(statement):
            for text in _slips(node, names):
                line = lines[node.lineno - 1]
                text = f"({text})" if isinstance(node, ast.expr) else text
                changed = line[: node.col_offset] + text + line[node.end_col_offset :]
                mutated = "\n".join([*lines[: node.lineno - 1], changed, *lines[node.lineno :]])
                found[mutated] = Mutant(kernel, f"{node.lineno}: {changed.strip()}", mutated)
    return list(found.values())


def _may_slip(statement):
    is_size = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    return is_size or isinstance(statement, ast.For)


def _slips(node, names):
    match node:
        case ast.Name(name, ast.Load()):
            yield from sorted(n for f in FAMILIES if name in f for n in f & names - {name})
            yield from (f"{name} + 1", f"{name} - 1") if name in SIZES else ()
        case ast.Constant(int(value)):
            yield from (str(value + 1), *[str(value - 1)] * (value > 0))
        case ast.BinOp(left, operator, right):
            yield from (ast.unparse(left), ast.unparse(right))
            for other in OTHER_OPERATORS.get(type(operator), ()):
                yield ast.unparse(ast.BinOp(left, other(), right))
        case ast.Compare(left, operators, others):
            for place, operator in enumerate(operators):
                changed = [*operators]
                changed[place] = OTHER_OPERATORS[type(operator)][0]()
                yield ast.unparse(ast.Compare(left, changed, others))
        case ast.BoolOp(junction, tests):
            yield ast.unparse(ast.BoolOp(OTHER_OPERATORS[type(junction)][0](), tests))
            for place in range(len(tests)):
                yield ast.unparse(ast.BoolOp(junction, tests[:place] + tests[place + 1 :]))
        case ast.Call(ast.Name("min" | "max"), operands):
            yield from map(ast.unparse, operands)
        case ast.Subscript(ast.Name(table), ast.Name(), ast.Load()):
            yield f"{table}[0]"
        case ast.AugAssign(target, _, value):
            yield from (
                f"{ast.unparse(target)} {sign} {ast.unparse(value)}" for sign in ("=", "-=")
            )
        case ast.UnaryOp(ast.USub(), operand):
            yield ast.unparse(operand)
