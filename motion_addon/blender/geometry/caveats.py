"""What will look different on the pieces than on their source."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..data.materials import coordinates_used

_DEFORMING = {
    "ARMATURE",
    "CAST",
    "CLOTH",
    "CORRECTIVE_SMOOTH",
    "CURVE",
    "DISPLACE",
    "HOOK",
    "LAPLACIANDEFORM",
    "LAPLACIANSMOOTH",
    "LATTICE",
    "MESH_CACHE",
    "MESH_DEFORM",
    "SHRINKWRAP",
    "SIMPLE_DEFORM",
    "SMOOTH",
    "SOFT_BODY",
    "SURFACE_DEFORM",
    "WARP",
    "WAVE",
}


def caveats(source: Any, materials: list[Any], output: str) -> Iterator[str]:
    used = coordinates_used(materials)
    if "Object" in used and output == "OBJECTS":
        yield "Object coordinates start anew on each piece. Use Generated ones or UVs."
    elif used & {"Object", "Position"}:
        yield "Textures on Object or world coordinates slide in flight. Use Generated ones or UVs."
    if "Generated" in used and _is_deformed(source):
        yield "The source is deformed, so its Generated coordinates shift on the pieces. Use UVs."
    if any(map(_differs_in_render, source.modifiers)):
        yield "The pieces have the source's viewport detail, which differs from its render."


def _is_deformed(source: Any) -> bool:
    keys = getattr(source.data, "shape_keys", None)
    is_deforming = any(m.type in _DEFORMING and m.show_viewport for m in source.modifiers)
    return source.type == "MESH" and bool(is_deforming or (keys and len(keys.key_blocks) > 1))


def _differs_in_render(modifier: Any) -> bool:
    has_other_levels = getattr(modifier, "levels", 0) != getattr(modifier, "render_levels", 0)
    differs = modifier.show_render and has_other_levels
    return bool(differs or modifier.show_render != modifier.show_viewport)
