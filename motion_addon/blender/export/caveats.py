"""Differences from a render that no evaluation of the viewport's scene can show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from bpy.types import Object

from . import roles


def skinning_note(obj: Any, rig: Any) -> str:
    modifiers = roles.modifiers_of(obj)
    lacks = {
        "Preserve Volume": any(getattr(m, "use_deform_preserve_volume", False) for m in modifiers),
        "bendy bones": any(b.use_deform and b.bbone_segments > 1 for b in rig.data.bones),
        "modifiers after the armature": bool(modifiers) and modifiers[-1].type != "ARMATURE",
    }
    found = " and ".join(name for name, is_used in lacks.items() if is_used)
    return found and f'"{obj.name}" bends somewhat differently: engines lack {found}.'


def render_notes(objects: Sequence[Object], *, keeps_lenses: bool) -> Iterator[str]:
    for obj in objects:
        shown = _with_instanced(obj)
        if names := sorted({name for each in shown for name in _viewport_settings(each)}):
            yield (
                f'"{obj.name}" is exported as the viewport shows it. '
                f"A render has other settings for {', '.join(names)}."
            )
        if keyed := sorted({name for each in shown for name in _keyed_looks(each, keeps_lenses)}):
            yield f'"{obj.name}" loses the animation of its {" and ".join(keyed)}.'
        if any(system.settings.render_type == "PATH" for system in obj.particle_systems):
            yield f'"{obj.name}" loses its hair, which a clip cannot hold.'


def _with_instanced(obj: Any) -> list[Any]:
    found = {obj: None}
    pending = [obj]
    for each in pending:
        if each.instance_type == "COLLECTION" and each.instance_collection:
            members = each.instance_collection.all_objects
            new = [member for member in members if not (member.hide_render or member in found)]
            found |= dict.fromkeys(new)
            pending += new
    return pending


def _viewport_settings(obj: Any) -> Iterator[str]:
    for modifier in obj.modifiers:
        if modifier.show_viewport != modifier.show_render or (
            modifier.show_render and _has_render_settings(modifier)
        ):
            yield f'"{modifier.name}"'
    if getattr(obj.data, "render_resolution_u", 0) not in (0, getattr(obj.data, "resolution_u", 0)):
        yield "its resolution"


def _has_render_settings(modifier: Any) -> bool:
    if modifier.type in {"SUBSURF", "MULTIRES"}:
        return bool(modifier.levels != modifier.render_levels)
    if modifier.type == "SCREW":
        return bool(modifier.steps != modifier.render_steps)
    if modifier.type == "PARTICLE_SYSTEM":
        settings = modifier.particle_system.settings
        has_children = settings.child_type != "NONE"
        return bool(
            settings.display_percentage < 100
            or settings.display_method != "RENDER"
            or (has_children and settings.child_percent != settings.rendered_child_count)
        )
    trees = [getattr(modifier, "node_group", None)]
    for tree in filter(None, trees):
        if any(n.type == "IS_VIEWPORT" and n.outputs[0].is_linked for n in tree.nodes):
            return True
        trees += {getattr(node, "node_tree", None) for node in tree.nodes} - set(trees)
    return False


def _keyed_looks(obj: Any, keeps_lenses: bool) -> Iterator[str]:
    for material in filter(None, (slot.material for slot in obj.material_slots)):
        if roles.curves_on(material) or roles.curves_on(material.node_tree):
            yield "materials"
    if obj.type == "LIGHT" and roles.curves_on(obj.data):
        yield "light"
    paths = {curve.data_path for curve in roles.curves_on(obj.data)} if obj.type == "CAMERA" else ()
    if "ortho_scale" in paths or ("lens" in paths and not keeps_lenses):
        yield "lens"
