"""Which bone of the other rig, or of the other side, stands for each bone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, TypeAlias

import bpy
import numpy as np

from ....blender.body import placing
from ....blender.data.bones import parents_first
from ....core.anatomy.retargeting import Joints, Retargeting
from ....core.errors import MotionError
from ....core.geometry.vectors import Array, norm

Side: TypeAlias = Literal["LEFT", "RIGHT"]

_LEFT = re.compile(r"^l[._\- ]|[._\- ]l(\.\d+)?$|left", re.IGNORECASE)


class Matching:
    """Its points and directions are at rest, in each rig's `placing.rest_space`."""

    def __init__(self, source: Any, target: Any, names: Mapping[str, str]) -> None:
        self.source, self.target, self.names = source, target, dict(names)
        ordered, parents = parents_first([source.data.bones[name] for name in names])
        self._places = {bone.name: place for place, bone in enumerate(ordered)}
        self._old = _joints(source, self._places)
        self._new = _joints(target, map(self.names.__getitem__, self._places))
        if source == target:
            self._map = Retargeting.mirroring(self._old, self._new)
        else:
            self._map = Retargeting.between(self._old, self._new, parents)

    @classmethod
    def by_name(cls, source: Any, target: Any, given: Mapping[str, str]) -> Self:
        """Failing the same name, one that differs only in case or in a namespace."""
        for rig, names in ((source, given.keys()), (target, given.values())):
            for name in names:
                if not (isinstance(name, str) and name in rig.data.bones):
                    raise MotionError(f'"{rig.name}" has no bone {name!r}. Choose another.')
        own, others = source.data.bones.keys(), set(target.data.bones.keys())
        found = {name: name for name in own if name in others - set(given.values())} | dict(given)
        free = _by_bare_name(others - set(found.values()))
        for bare, name in _by_bare_name(set(own) - found.keys()).items():
            if bare in free:
                found[name] = free[bare]
        if not found:
            raise MotionError(
                f'"{source.name}" and "{target.name}" have no bone name in common. Rename the '
                "bones of one."
            )
        return cls(source, target, {name: found[name] for name in own if name in found})

    @classmethod
    def by_twins(cls, rig: Any, names: Iterable[str]) -> Self:
        twins = {name: placing.twin_of(rig.data.bones[name]) for name in names}
        if not any(twin and twin.name != name for name, twin in twins.items()):
            raise MotionError(
                f'No sprung bone of "{rig.name}" has a twin on the other side. End the names of '
                "the two with .L and .R."
            )
        return cls(rig, rig, {name: twin.name for name, twin in twins.items() if twin})

    @property
    def scale(self) -> float:
        return self._map.scale

    def points(self, bone: str, points: Array) -> Array:
        return self._map.points(self._places[bone], points)

    def matrix(self, bone: str, matrix: Array) -> Array:
        """For an object on the bone, which keeps its shape."""
        moved = matrix.copy()
        moved[:3, :3] = self.scale * self._map.turns[self._places[bone]] @ matrix[:3, :3]
        moved[:3, 3] = self.points(bone, matrix[:3, 3])
        return moved

    def rotation_axis(self, bone: str, axis: int) -> Array:
        """One of the bone's own axes, in the space of the bone that stands for it."""
        place = self._places[bone]
        turned = self._map.rotation_axis(place, self._old.axes[place, :, axis])
        return np.asarray(turned @ self._new.axes[place])


def side_of(bone: Any) -> Side | None:
    """By its name, or else by its place, for a character that faces -Y. None in the middle."""
    if bpy.utils.flip_name(bone.name) != bone.name:
        return "LEFT" if _LEFT.search(bone.name) else "RIGHT"
    if placing.twin_of(bone) == bone:
        return None
    return "LEFT" if bone.head_local.x > 0 else "RIGHT"


def _by_bare_name(names: set[str]) -> dict[str, str]:
    """Without a namespace such as "mixamorig:". Names that then collide are left out."""
    bare = {name: name.rpartition(":")[2].casefold() for name in names}
    counts = Counter(bare.values())
    return {short: name for name, short in bare.items() if counts[short] == 1}


def _joints(rig: Any, names: Iterable[str]) -> Joints:
    bones = [rig.data.bones[name] for name in names]
    space = placing.rest_space(rig)[:3, :3]
    matrices = np.array([bone.matrix_local for bone in bones])[:, :3]
    lengths = norm(np.array([bone.tail_local - bone.head_local for bone in bones]) @ space)[:, 0]
    return Joints(matrices[..., 3] @ space, matrices[..., :3], lengths)
