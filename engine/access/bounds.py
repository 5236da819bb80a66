"""How large an access window can be drawn."""

from ..limits import Limit

DRAWN_STEPS = Limit(2**16, "iterations along one axis of a drawn access window")
FILTERED_ELEMENTS = Limit(2**21, "elements for the box filter of an access window")
