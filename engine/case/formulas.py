"""The arithmetic of one line of a loop, as a tree. It is read and printed, but never run as code.

A formula is a name, a number, or a tuple of an operator and its operands.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from . import limits
from .errors import CaseError

Formula = str | float | tuple[Any, ...]

# Each operator, and how tightly it binds.
_BINDING = {"if": 0, "or": 1, "and": 2, "+": 4, "-": 4, "*": 5, "/": 5, "//": 5, "%": 5, "neg": 6}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BINDING |= dict.fromkeys(COMPARISONS, 3)
_SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.And: "and", ast.Or: "or"},
}
_TYPESET = {"*": "·", "-": "−", "<=": "≤", ">=": "≥", "!=": "≠"}
_AS_TYPED = str.maketrans({typeset: typed for typed, typeset in _TYPESET.items()})
_LARGEST = 3.5e38


@lru_cache(maxsize=1024)
def read_formula(text: str) -> Formula:
    """Numbers, names, arithmetic, comparisons, `a if test else b`, `table[i]` and `f(a, b)`."""
    limits.FORMULA_LENGTH.check(len(text), "A formula")
    typed = text.translate(_AS_TYPED).strip()
    try:
        # A letter straight after a digit would make Python's parser warn.
        if re.fullmatch(r"[a-z0-9_ .,+\-*/%<>=!()\[\]]+", typed) and not re.search(
            r"\b[\d.]+(?!e[+-]?\d+\b)[a-z_]", typed
        ):
            return _tree(ast.parse(typed, mode="eval").body, 1)
    except (SyntaxError, KeyError, MemoryError):
        pass
    raise CaseError(f"{text[:40]!r} is not a formula, such as 'ox * stride_x + kx - 1'")


def _tree(node: ast.expr, depth: int) -> Formula:
    limits.NESTING.check(depth, "A formula's nesting")

    def joined(operator: str, *operands: ast.expr) -> Formula:
        return operator, *(_tree(operand, depth + 1) for operand in operands)

    match node:
        case ast.Name(name):
            return name
        case ast.Constant(int(value) | float(value)) if value <= _LARGEST:
            return float(value)
        case ast.UnaryOp(ast.USub(), operand):
            return joined("neg", operand)
        case ast.BinOp(left, ast.operator() as operator, right):
            return joined(_SYMBOLS[type(operator)], left, right)
        case ast.Compare(left, [comparison], [right]):
            return joined(_SYMBOLS[type(comparison)], left, right)
        case ast.BoolOp(junction, [*others, last]):
            first = ast.BoolOp(junction, others) if len(others) > 1 else others[0]
            return joined(_SYMBOLS[type(junction)], first, last)
        case ast.IfExp(test, chosen, otherwise):
            return joined("if", test, chosen, otherwise)
        case ast.Subscript(ast.Name(table), index):
            return joined(f"{table}[]", index)
        case ast.Call(ast.Name(function), operands, []):
            return joined(f"{function}()", *operands)
    raise SyntaxError


def formula_text(formula: Formula, typeset: bool = False, within: int = 0) -> str:
    """The reverse of `read_formula`. `within` is how tightly the operator around it binds."""
    if isinstance(formula, str):
        return formula
    if not isinstance(formula, tuple):
        if formula < 0:
            return formula_text(("neg", -formula), typeset, within)
        return str(int(formula)) if formula % 1 == 0 and formula < 2**53 else repr(float(formula))
    operator, *operands = formula
    if operator not in _BINDING:
        inner = ", ".join(formula_text(operand, typeset) for operand in operands)
        return operator[:-1] + inner + operator[-1]
    binding = _BINDING[operator]
    first = binding + (operator in (*COMPARISONS, "if", "neg"))
    texts = [
        formula_text(operand, typeset, binding + 1 if place else first)
        for place, operand in enumerate(operands)
    ]
    symbol = "-" if operator == "neg" else operator
    symbol = _TYPESET.get(symbol, symbol) if typeset else symbol
    if operator == "if":
        text = f"{texts[1]} if {texts[0]} else {texts[2]}"
    elif operator == "neg":
        text = symbol + texts[0]
    else:
        text = (symbol if symbol == "·" else f" {symbol} ").join(texts)
    return f"({text})" if binding < within else text


def parts_of(formula: Formula) -> Iterator[Formula]:
    """The formula and all that it is made of, from left to right."""
    yield formula
    if isinstance(formula, tuple):
        for operand in formula[1:]:
            yield from parts_of(operand)


def depth_of(formula: Formula) -> int:
    return 1 + max(map(depth_of, formula[1:]), default=0) if isinstance(formula, tuple) else 0


def names_in(formula: Formula) -> set[str]:
    return {part for part in parts_of(formula) if isinstance(part, str)}


def substituted(formula: Formula, meanings: Mapping[str, Formula]) -> Formula:
    if isinstance(formula, tuple):
        return formula[0], *(substituted(operand, meanings) for operand in formula[1:])
    return meanings.get(formula, formula) if isinstance(formula, str) else formula
