"""Which joints a rig exports, and under which parents. Nothing here depends on the motion."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from ..animation.object_layers import user_constraints

_SCALING = {"COPY_SCALE", "COPY_TRANSFORMS", "MAINTAIN_VOLUME", "SPLINE_IK", "STRETCH_TO"}
# As a fraction of a bone's length.
_SAME_PLACE = 1e-2


def all_bones(rig: Any) -> dict[str, str]:
    """Each bone's parent, or "" for a root. Parents come before their children."""
    return _parents_first({b.name: b.parent.name if b.parent else "" for b in rig.data.bones})


def deforming_bones(rig: Any) -> dict[str, str]:
    """The same for a game skeleton: the deforming bones, and the roots that they hang from.

    A control rig hangs a thigh from a mechanism, and not from the deforming hips. But that
    mechanism lies where the hips lie, which is how the anatomical parent is found.
    """
    anatomy = _Anatomy(rig)
    parents: dict[str, str] = {}
    for bone in anatomy.deforming:
        candidates = (c.name for c in anatomy.possible_parents(bone))
        parent = next((name for name in candidates if bone.name not in _line(name, parents)), "")
        parents[bone.name] = parent
        if parent and not rig.data.bones[parent].use_deform:
            parents[parent] = ""
    return _parents_first(parents)


def carrier(rig: Any, bone: Any, joints: Container[str]) -> str:
    """The joint that takes the bone's place as a parent, or "" if none does."""
    if bone.name in joints:
        return str(bone.name)
    anatomy = _Anatomy(rig)
    candidates = [*anatomy.twin_of(bone, bone), *anatomy.possible_parents(bone)]
    return next((str(each.name) for each in candidates if each.name in joints), "")


def can_stretch_alone(rig: Any, stretched: Container[str]) -> set[str]:
    """The deforming bones that are rigged to change their proportions without their children.

    `stretched` names those that an effect stretches.
    """
    found = {b.parent.name for b in rig.data.bones if b.parent and b.inherit_scale != "FULL"}
    for bone in rig.pose.bones:
        is_scaled = any(constraint.type in _SCALING for constraint in user_constraints(bone))
        if (
            is_scaled
            or bone.name in stretched
            or bone.ik_stretch
            or bone.bone.inherit_scale != "FULL"
        ):
            found.add(bone.name)
    return {name for name in found if rig.data.bones[name].use_deform}


class _Anatomy:
    def __init__(self, rig: Any) -> None:
        self._rig = rig
        self.deforming = [bone for bone in rig.data.bones if bone.use_deform]
        self._heads = np.array([bone.head_local[:] for bone in self.deforming]).reshape(-1, 3)
        self._tails = np.array([bone.tail_local[:] for bone in self.deforming]).reshape(-1, 3)
        self._segments: dict[Any, list[int]] = {}

    def possible_parents(self, bone: Any) -> Iterator[Any]:
        """The best first. The last is the root that it hangs from, if any."""
        constraints = user_constraints(self._rig.pose.bones[bone.name])
        copied = [
            self._rig.data.bones.get(constraint.subtarget)
            for constraint in constraints
            if constraint.type == "COPY_TRANSFORMS" and constraint.target == self._rig
        ]
        for start in (bone, *filter(None, copied)):
            for ancestor in start.parent_recursive:
                if ancestor.use_deform:
                    yield ancestor
                elif ancestor.parent or start != bone:
                    yield from self.twin_of(ancestor, bone)
        for root in bone.parent_recursive[-1:]:
            yield from self.twin_of(root, bone)
            yield root

    def twin_of(self, mechanism: Any, child: Any) -> Iterator[Any]:
        """Of the deforming bones that lie along a mechanism, the one nearest to the child."""
        if mechanism not in self._segments:
            self._segments[mechanism] = self._along(mechanism)
        segments = self._segments[mechanism]
        if segments and child not in (self.deforming[index] for index in segments):
            middles = (self._heads[segments] + self._tails[segments]) / 2
            nearest = np.linalg.norm(middles - child.head_local[:], axis=1).argmin()
            yield self.deforming[segments[nearest]]

    def _along(self, bone: Any) -> list[int]:
        """The deforming bones that cover this one from its head to its tail, end to end."""
        head, tail = np.array(bone.head_local), np.array(bone.tail_local)
        slack = _SAME_PLACE * bone.length
        heading = (tail - head) / bone.length
        segments: list[int] = []
        while np.linalg.norm(tail - head) > slack:
            reach = (self._tails - head) @ heading
            aside = np.linalg.norm(self._tails - head - reach[:, None] * heading, axis=1)
            starts_here = np.linalg.norm(self._heads - head, axis=1) < slack
            found = np.flatnonzero(starts_here & (aside < slack) & (reach > slack))
            if not len(found):
                return []
            segments.append(int(found[0]))
            head = self._tails[found[0]]
        return segments


def _line(name: str, parents: dict[str, str]) -> Iterator[str]:
    """A joint and its ancestors."""
    while name:
        yield name
        name = parents.get(name, "")


def _parents_first(parents: dict[str, str]) -> dict[str, str]:
    return {
        name: parents[name] for name in sorted(parents, key=lambda n: [*_line(n, parents)][::-1])
    }
