"""The one list of buttons that add something, for the panel and the menus."""

from __future__ import annotations

from typing import Any, TypeAlias

Button: TypeAlias = tuple[str, str, str]
"""The operator, its text and its icon."""

GROUPS: tuple[tuple[Button, ...], ...] = (
    (
        ("add_curve", "Curve", "CURVE_BEZCURVE"),
        ("draw_curve", "Draw Curve", "GREASEPENCIL"),
        ("follow_path", "Follow Path", "CON_FOLLOWPATH"),
    ),
    (
        ("add_hose", "Hose", "LINK_BLEND"),
        ("add_rope", "Rope", "SPHERECURVE"),
        ("add_snake", "Snake", "FORCE_CURVE"),
    ),
    (("add_spring", "Spring", "FORCE_HARMONIC"), ("pluck", "Pluck", "VIEW_PAN")),
    (
        ("add_deck", "Deck", "ASSET_MANAGER"),
        ("deal", "Deal", "RENDERLAYERS"),
        ("flip", "Flip", "FILE_REFRESH"),
        ("gather", "Gather", "ALIGN_BOTTOM"),
    ),
    (("add_burst", "Burst", "PARTICLES"), ("record_bursts", "Record Bursts", "REC")),
    (
        ("explode", "Explode", "MOD_EXPLODE"),
        ("assemble", "Assemble", "FULLSCREEN_EXIT"),
        ("exploded_view", "Exploded View", "FULLSCREEN_ENTER"),
    ),
    (("walk_path", "Walk a Path", "TRACKING"), ("record_walk", "Record Walk", "VIEW_CAMERA")),
)


def draw_entry(layout: Any, entry: Button) -> None:
    name, text, icon = entry
    layout.operator(f"motion.{name}", text=text, icon=icon)
