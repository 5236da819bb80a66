"""For each kind of node: its output's shape, and where the pixels of its input go."""

from ..values import NodeRule
from . import elementwise, indexing, joins, resampling, reshaping

RULES: dict[str, NodeRule] = {
    **elementwise.RULES,
    **indexing.RULES,
    **joins.RULES,
    **resampling.RULES,
    **reshaping.RULES,
}
