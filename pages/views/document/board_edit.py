"""An edit made on the picture, as an action."""

from dataclasses import dataclass

from engine.board.edits import CellEdit, KernelEdit, PaddingEdit, SizeEdit, parse_edit
from engine.case import Case
from engine.case.errors import CaseError
from engine.case.layouts import shape_in_layout
from engine.case.schema import Json

from .actions import Edit
from .document import Document
from .work import PageScope


@dataclass(frozen=True)
class EditOnBoard:
    """It changes the draft as the sidebar would, so what a crop hides is kept."""

    scope: PageScope
    edit: object  # as the browser sent it

    def after(self, document: Document) -> Document:
        case = self.scope.shown(document.cases.get("case")).case
        assert isinstance(case, Case)
        edited = Edit(self.scope, self._changes(case)).after(document)
        if fault := edited.cases["case"].fault:
            raise CaseError(fault)
        return edited

    def _changes(self, case: Case) -> Json:
        edit = parse_edit(self.edit)
        changes = edit.changes(case)  # which refuses an edit that does not fit the case
        match edit:
            case SizeEdit(to=size):
                shape = shape_in_layout((case.batch, *size, case.channels), case.layout)
                return {"input": {"shape": list(shape)}}
            case KernelEdit(to=size):
                return {"kernel": list(size)}
            case PaddingEdit():
                return {"padding": changes["padding"]}
            case CellEdit(tensor=name, index=index, to=value):
                return {"cells": {name: {index: value}}}
        return changes
