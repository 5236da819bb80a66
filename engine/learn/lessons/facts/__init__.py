"""Everything that a lesson's text can ask of the engine. docs/lessons.md lists them."""

from . import access, buffer, geometry, loop, values

FACTS = geometry.FACTS | values.FACTS | buffer.FACTS | access.FACTS | loop.FACTS
