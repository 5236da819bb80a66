"""For each kind of node: its output's shape, and where the pixels of its input go."""

from ..values import Rule
from . import elementwise, indexing, joins, resampling, reshaping

RULES: dict[str, Rule] = {
    **elementwise.RULES,
    **indexing.RULES,
    **joins.RULES,
    **resampling.RULES,
    **reshaping.RULES,
}
