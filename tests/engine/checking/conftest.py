import pytest

from engine.diagnosis import procedure
from engine.diagnosis.causes import Causes


@pytest.fixture
def no_search(monkeypatch):
    """The search for a named cause is slow and has its own tests. Without it, the table is told."""
    monkeypatch.setattr(procedure, "causes_of", lambda *_: Causes([], []))
