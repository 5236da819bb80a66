"""The user's work as one immutable document, the actions that change it, and its address."""

from .actions import Action, Choose, Edit, Fail, Give, Look, Open, reduce
from .document import Document, File, Given
from .tab import current, dispatch, go_to, remembered

__all__ = [
    "Action",
    "Choose",
    "Document",
    "Edit",
    "Fail",
    "File",
    "Give",
    "Given",
    "Look",
    "Open",
    "current",
    "dispatch",
    "go_to",
    "reduce",
    "remembered",
]
