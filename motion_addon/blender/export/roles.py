"""How each object has to be recorded, judged before any frame is played."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bpy.types import Object, Scene

from ..animation import drivers
from ..animation.keys import all_played_curves
from ..evaluation.dependencies import Trace

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}

_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")


def curves_on(data: Any) -> list[Any]:
    return [*all_played_curves(data), *drivers.all_on(data)]


def has_keyed_visibility(obj: Object) -> bool:
    return any(curve.data_path == "hide_render" for curve in curves_on(obj))


def modifiers_of(obj: Object) -> list[Any]:
    return [modifier for modifier in obj.modifiers if modifier.show_viewport]


def may_move(obj: Object | None, within: Object | None = None) -> bool:
    """Whether the object can move in world space, or relative to `within` if that is given."""
    while obj and obj != within:
        is_keyed = any(curve.data_path.startswith(_TRANSFORM_PATHS) for curve in curves_on(obj))
        follows_part_of_parent = obj.parent and (
            obj.parent_type not in {"OBJECT", "ARMATURE"} or _is_path(obj.parent)
        )
        if is_keyed or follows_part_of_parent or obj.constraints or obj.rigid_body:
            return True
        obj = obj.parent
    return obj != within and may_move(within)


def has_instances(obj: Object) -> bool:
    types = {modifier.type for modifier in modifiers_of(obj)}
    return obj.instance_type != "NONE" or bool(types & {"NODES", "PARTICLE_SYSTEM"})


def has_surface(obj: Object) -> bool:
    """Whether it renders a mesh of its own. Geometry Nodes output a curve's as an instance."""
    if obj.type != "MESH":
        return obj.type in SURFACES and not has_instances(obj)
    return obj.instance_type == "NONE" or obj.show_instancer_for_render


def skin_modifier(obj: Object) -> Any:
    """The Armature modifier that an engine's skinning can stand in for, if there is one."""
    found = [m for m in modifiers_of(obj) if m.type == "ARMATURE" and m.object]
    if obj.type != "MESH" or len(found) != 1:
        return None
    (modifier,) = found
    is_plain = modifier.use_vertex_groups and not modifier.use_bone_envelopes
    return modifier if is_plain and not may_move(obj, modifier.object) else None


def shape_keys_of(obj: Any) -> list[Any]:
    """The shape keys that engines can blend: relative ones, without the basis."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return keys.key_blocks[1:] if keys and keys.use_relative else []


def may_deform(scene: Scene, obj: Any) -> bool:
    """Whether the mesh can deform in a way that neither its skin nor its shape keys explain."""
    keys = getattr(obj.data, "shape_keys", None)
    if curves_on(obj.data) or (keys and not shape_keys_of(obj) and curves_on(keys)):
        return True
    skin = skin_modifier(obj)
    others = [modifier for modifier in modifiers_of(obj) if modifier != skin]
    trace = Trace(scene)
    if skin or keys:
        for modifier in others:
            trace.modifier(obj, modifier)
    elif others or obj.type != "MESH":
        trace.follow(obj, "geometry")
    return trace.animated or obj.type == "META"


def skinning_caveats(obj: Object) -> Iterator[str]:
    modifier = skin_modifier(obj)
    if modifier.use_deform_preserve_volume:
        yield "Preserve Volume"
    if any(bone.use_deform and bone.bbone_segments > 1 for bone in modifier.object.data.bones):
        yield "bendy bones"
    if modifiers_of(obj)[-1] != modifier:
        yield "modifiers after the armature"


def _is_path(obj: Object) -> bool:
    return bool(getattr(obj.data, "use_path", False))
