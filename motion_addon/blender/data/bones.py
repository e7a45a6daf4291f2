"""How the bones of a user's rig depend on each other."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ...core.geometry.vectors import Array


def solved_bones(rig: Any) -> dict[Any, list[tuple[Any, Any]]]:
    """For each pose bone in an IK chain, the (owner bone, constraint) pairs that move it."""
    solved: dict[Any, list[tuple[Any, Any]]] = {}
    for bone in rig.pose.bones:
        for constraint in bone.constraints:
            if constraint.type in {"IK", "SPLINE_IK"}:
                chain = [bone, *bone.parent_recursive]
                if not getattr(constraint, "use_tail", True):
                    chain = chain[1:]
                for member in chain[: constraint.chain_count or None]:
                    solved.setdefault(member, []).append((bone, constraint))
    return solved


def parents_first(bones: Sequence[Any]) -> tuple[list[Any], Array]:
    """The bones sorted by depth, and the index of each one's nearest listed ancestor, or -1."""
    listed = set(bones)
    # For each bone that has been met, its depth, and the nearest listed bone at or above it.
    known: dict[Any, tuple[int, Any]] = {None: (0, None)}
    for bone in bones:
        path = [bone]
        while path[-1] not in known:
            path.append(path[-1].parent)
        depth, nearest = known[path.pop()]
        for step in reversed(path):
            depth, nearest = known[step] = depth + 1, step if step in listed else nearest
    ordered = sorted(bones, key=lambda bone: known[bone][0])
    indices = {bone: index for index, bone in enumerate(ordered)}
    return ordered, np.array([indices.get(known[bone.parent][1], -1) for bone in ordered])


def carried_by(rig: Any, bones: Collection[Any]) -> set[str]:
    """The names of these bones, and of all that follow them as children or by constraints."""
    followers: dict[str, list[str]] = {}
    for bone in rig.pose.bones:
        targets = [t for c in bone.constraints for t in getattr(c, "targets", [c])]
        leaders = [t.subtarget for t in targets if getattr(t, "target", None) == rig]
        if bone.parent:
            leaders.append(bone.parent.name)
        for leader in leaders:
            followers.setdefault(leader, []).append(bone.name)
    pending = [bone.name for bone in bones]
    for name in pending:
        pending += followers.pop(name, [])
    return set(pending)


def bone_signature(rig: Any, name: str) -> str:
    """A signature that identifies a bone after a rename: its index and its rest position."""
    bones = rig.data.bones if rig and rig.type == "ARMATURE" else None
    index = bones.find(name) if bones else -1
    if not bones or index < 0:
        return ""
    rest = (*bones[index].head_local, *bones[index].tail_local)
    # Adding 0.0 turns -0.0 into 0.0.
    coordinates = " ".join(f"{round(value, 4) + 0.0:g}" for value in rest)
    return f"{index} of {len(bones)} at {coordinates}"


def current_bone_name(rig: Any, name: str, mark: str) -> str:
    """The bone's current name: `name` if that still exists, or else the bone that fits `mark`."""
    if not (mark and rig and rig.type == "ARMATURE") or name in rig.data.bones:
        return name
    index = int(mark.partition(" ")[0])
    candidates = [bone.name for bone in rig.data.bones[index : index + 1]]
    return next((other for other in candidates if bone_signature(rig, other) == mark), name)
