"""One case on every runtime: who agrees, which rule parts the rest, and how to bridge it."""

from .equality import Agreement
from .groups import Comparison, Group, RuntimeOutcome, compare, outcome_of
from .pair import Contrast, Disagreement, contrast, disagreements
from .rewrite import Rewrite
from .rules import Difference
from .search import find_rewrite, why_no_rewrite, why_not_searched

__all__ = [
    "Agreement",
    "Comparison",
    "Contrast",
    "Difference",
    "Disagreement",
    "Group",
    "Rewrite",
    "RuntimeOutcome",
    "compare",
    "contrast",
    "disagreements",
    "find_rewrite",
    "outcome_of",
    "why_no_rewrite",
    "why_not_searched",
]
