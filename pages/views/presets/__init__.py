"""Each page's edge cases, kept as data beside this file. The first is the page's default."""

import tomllib
from functools import cache
from pathlib import Path

from pages.views.editor import Preset


@cache
def presets_of(page: str) -> tuple[Preset, ...]:
    source = Path(__file__).with_name(f"{page}.toml").read_text(encoding="utf-8")
    return tuple(
        Preset(title, entry.pop("notice"), entry) for title, entry in tomllib.loads(source).items()
    )
