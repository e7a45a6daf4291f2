"""How the bones of a user's rig depend on each other."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.geometry.vectors import Array
from ..animation import drivers


def solved_bones(rig: Any) -> dict[Any, list[tuple[Any, Any]]]:
    """For each pose bone that IK moves, the bones and constraints that do."""
    solved: dict[Any, list[tuple[Any, Any]]] = {}
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in {"IK", "SPLINE_IK"}:
                chain = [bone, *bone.parent_recursive][not getattr(constraint, "use_tail", True) :]
                for member in chain[: constraint.chain_count or None]:
                    solved.setdefault(member, []).append((bone, constraint))
    return solved


def parents_first(bones: Sequence[Any]) -> tuple[list[Any], Array]:
    """The bones with each after its ancestors, and the nearest ancestor of each among them."""
    ordered = sorted(bones, key=lambda bone: len(bone.parent_recursive))
    places = {bone: index for index, bone in enumerate(ordered)}
    parents = [
        next((places[b] for b in bone.parent_recursive if b in places), -1) for bone in ordered
    ]
    return ordered, np.array(parents)


def driven_bones(rig: Object) -> set[str]:
    """The paths of the pose bones whose transforms have drivers."""
    parts = [curve.data_path.rpartition(".") for curve in drivers.all_on(rig) if not curve.mute]
    return {head for head, _, name in parts if name.startswith(("location", "rotation", "scale"))}


def carried_by(rig: Any, bones: Collection[Any]) -> set[str]:
    """The names of these bones, and of all that follow them as children or by constraints."""
    followers: dict[str, list[str]] = {}
    for bone in rig.pose.bones:
        targets = [t for c in bone.constraints for t in getattr(c, "targets", [c])]
        leaders = [t.subtarget for t in targets if getattr(t, "target", None) == rig]
        for leader in [*leaders, *([bone.parent.name] if bone.parent else [])]:
            followers.setdefault(leader, []).append(bone.name)
    pending = [bone.name for bone in bones]
    for name in pending:
        pending += followers.pop(name, [])
    return set(pending)


def bone_mark(rig: Any, name: str) -> str:
    """What tells this bone from the others, for as long as only names change."""
    bones = rig.data.bones if rig and rig.type == "ARMATURE" else None
    if not bones or (index := bones.find(name)) < 0:
        return ""
    rest = (*bones[index].head_local, *bones[index].tail_local)
    return f"{index} of {len(bones)} at {' '.join(f'{round(value, 4) + 0.0:g}' for value in rest)}"


def present_name(rig: Any, name: str, mark: str) -> str:
    """The name of the marked bone, if no bone has the old one any more."""
    if not (mark and rig and rig.type == "ARMATURE") or name in rig.data.bones:
        return name
    index = int(mark.partition(" ")[0])
    candidates = [bone.name for bone in rig.data.bones[index : index + 1]]
    return next((other for other in candidates if bone_mark(rig, other) == mark), name)
