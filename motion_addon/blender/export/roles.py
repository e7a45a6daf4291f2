"""How each object has to be recorded, judged before any frame is played."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ..animation import cues, drivers
from ..animation.keys import all_played_curves
from ..data.armatures import chain_bones
from ..evaluation.dependencies import Trace

SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}

_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")


@dataclass
class Roles:
    """The exported objects that need more than a fixed transform and a fixed mesh."""

    movers: set[Object]
    keyed_visibility: set[Object]
    deforming: set[Object]
    """Those whose vertices are recorded."""
    skins: dict[Object, Object]
    """For each mesh that an engine can skin, its armature object."""

    @classmethod
    def of(cls, scene: Scene, objects: Sequence[Object]) -> Roles:
        surfaces = [obj for obj in objects if has_surface(obj)]
        deforming = {obj for obj in surfaces if may_deform(scene, obj)}
        # A skin that breaks can only vanish with its armature, which other skins may still need.
        needed = {skinning_rig(obj) for obj in surfaces if not has_keyed_visibility(obj)} - {None}
        deforming |= {obj for obj in surfaces if cues.any_on(obj) and skinning_rig(obj) in needed}
        return cls(
            movers=set(filter(may_move, objects)),
            keyed_visibility=set(filter(has_keyed_visibility, objects)),
            deforming=deforming | set(filter(is_chain_skin, surfaces)),
            skins={o: rig for o in surfaces if o not in deforming and (rig := skinning_rig(o))},
        )

    def __or__(self, other: Roles) -> Roles:
        """The roles that serve two clips."""
        return Roles(
            self.movers | other.movers,
            self.keyed_visibility | other.keyed_visibility,
            self.deforming | other.deforming | (self.skins.keys() ^ other.skins.keys()),
            {obj: rig for obj, rig in self.skins.items() if obj in other.skins},
        )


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


def renders_itself(obj: Object) -> bool:
    """An instancer may hide itself, and what it puts on its vertices or faces shows only there."""
    if obj.parent and obj.parent.instance_type in {"VERTS", "FACES"}:
        return False
    is_instancer = obj.instance_type != "NONE" or len(obj.particle_systems) > 0
    return obj.show_instancer_for_render or not is_instancer


def has_surface(obj: Object) -> bool:
    """Whether it renders a mesh of its own. Geometry Nodes output a curve's as an instance."""
    has_own = obj.type == "MESH" or (obj.type in SURFACES and not has_instances(obj))
    return has_own and renders_itself(obj)


def deforming_parent(obj: Object) -> Object | None:
    """A parent of the type Armature or Lattice, which acts as a modifier before all others."""
    return obj.parent if obj.parent_type in {"ARMATURE", "LATTICE"} else None


def skinning_rig(obj: Object) -> Object | None:
    """The armature whose deformation an engine's skinning can stand in for, if there is one."""
    found = [m for m in modifiers_of(obj) if m.type == "ARMATURE" and m.object]
    parent = deforming_parent(obj)
    if obj.type != "MESH" or len(found) + bool(parent) != 1:
        return None
    if parent:
        rig, is_plain = parent, bool(parent.pose) and _is_wholly_weighted(obj, parent)
    else:
        (modifier,) = found
        is_masked = modifier.vertex_group in obj.vertex_groups
        rig = modifier.object
        is_plain = modifier.use_vertex_groups and not (modifier.use_bone_envelopes or is_masked)
    return rig if is_plain and not may_move(obj, rig) else None


def is_chain_skin(obj: Object) -> bool:
    """Whether only a generated bone chain deforms the mesh, with Preserve Volume on.

    Such a skin's vertices are recorded, so that `Skeleton.add_ring_bones` can reproduce them.
    """
    modifiers = modifiers_of(obj)
    is_alone = len(modifiers) == 1 and not shape_keys_of(obj)
    preserves_volume = is_alone and getattr(modifiers[0], "use_deform_preserve_volume", False)
    return bool(preserves_volume and (rig := skinning_rig(obj)) and chain_bones(rig))


def shape_keys_of(obj: Any) -> list[Any]:
    """The shape keys that engines can blend: relative ones, without the basis."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return keys.key_blocks[1:] if keys and keys.use_relative else []


def may_deform(scene: Scene, obj: Any) -> bool:
    """Whether the mesh can deform in a way that neither its skin nor its shape keys explain."""
    keys = getattr(obj.data, "shape_keys", None)
    if curves_on(obj.data) or (keys and not shape_keys_of(obj) and curves_on(keys)):
        return True
    rig = skinning_rig(obj)
    if deforming_parent(obj) and not rig:
        return True
    others = [m for m in modifiers_of(obj) if not (rig and m.type == "ARMATURE")]
    if not others and obj.type == "MESH":
        return False
    trace = Trace(scene)
    if rig or keys:
        for modifier in others:
            trace.modifier(obj, modifier)
    else:
        trace.follow(obj, "geometry")
    return trace.animated or obj.type == "META"


def _is_wholly_weighted(obj: Any, rig: Any) -> bool:
    """Under a parent of the type Armature, envelopes move the vertices that have no weight."""
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    groups = {group.index for group in obj.vertex_groups if group.name in deforming}
    return all(any(entry.group in groups for entry in v.groups) for v in obj.data.vertices)


def _is_path(obj: Object) -> bool:
    return bool(getattr(obj.data, "use_path", False))
