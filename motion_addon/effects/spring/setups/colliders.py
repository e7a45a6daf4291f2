"""The colliders that a copied spring gets in place of its original's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ....blender.body import placing
from ....blender.body.skins import skins_of
from ....blender.data.objects import collections_beside, link
from ....blender.geometry.rest_pose import deforming_rigs, parent_rest_matrix
from ....blender.physics.capsule_objects import is_capsule
from ....blender.transaction import Transaction
from ....core.errors import MotionError
from ....core.geometry.vectors import Array, norm
from .matching import Matching


class ColliderCopies:
    """A bone that has colliders already keeps them, since they were made for its own body."""

    def __init__(self, tx: Transaction, scene: Scene, matching: Matching) -> None:
        self._tx, self._scene, self._matching = tx, scene, matching
        self._earlier = [obj for obj in scene.objects if obj.parent == matching.target]
        self._found: dict[Object, list[Object]] = {}
        self.made: list[Object] = []
        self.unmatched: list[str] = []
        """The bones that carry a collider, and that nothing stands for."""
        self.left_out: list[str] = []
        """The names of the colliders that have no counterpart for another reason."""

    def of(self, colliders: Sequence[Object]) -> list[Object]:
        for collider in colliders:
            if collider not in self._found:
                self._found[collider] = self._counterparts(collider)
        return list(dict.fromkeys(new for old in colliders for new in self._found[old]))

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """On a `MotionError`, undo all that was done inside, and forget the colliders it made."""
        found, count = self._found.copy(), len(self.made)
        try:
            with self._tx.savepoint():
                yield
        except MotionError:
            self._found = found
            del self.made[count:]
            raise

    def _counterparts(self, collider: Any) -> list[Object]:
        source, target = self._matching.source, self._matching.target
        bone = placing.bone_of(collider) if collider.parent == source else None
        if bone and bone.name not in self._matching.names:
            self.unmatched.append(bone.name)
            return []
        if bone:
            twin = target.data.bones[self._matching.names[bone.name]]
            copy = self._capsules if is_capsule(collider) else self._objects
            return copy(collider, bone, twin)
        is_skin = source in deforming_rigs(collider)
        if source == target or not (is_skin or collider in source.children_recursive):
            return [collider]
        skins = [
            s for s in skins_of(self._scene, target) if is_skin and target in deforming_rigs(s)
        ]
        if not skins:
            self.left_out.append(collider.name)
        return [skin for skin in skins if skin.data == collider.data] or skins

    def _capsules(self, collider: Object, bone: Any, twin: Any) -> list[Object]:
        old = placing.rest_capsule(collider)
        centres = self._matching.points(bone.name, old[:, :3])
        capsule = np.column_stack([centres, self._matching.scale * old[:, 3]])
        there = [obj for obj in self._on(twin) if is_capsule(obj)]
        if twin == bone:
            there = [obj for obj in there if _is_in_place_of(placing.rest_capsule(obj), capsule)]
        if there:
            return there
        target = self._matching.target
        self.made.append(placing.new_collider(self._tx, self._scene, target, twin, capsule))
        return self.made[-1:]

    def _objects(self, collider: Any, bone: Any, twin: Any) -> list[Object]:
        """For a mesh on a bone, whose copy shares its data."""
        if there := [obj for obj in self._on(twin) if obj.data == collider.data]:
            return there
        source, target = self._matching.source, self._matching.target
        local = np.array(collider.matrix_parent_inverse @ collider.matrix_basis)
        old = placing.rest_space(source) @ parent_rest_matrix(bone) @ local
        parent = placing.rest_space(target) @ parent_rest_matrix(twin)
        new = np.linalg.solve(parent, self._matching.matrix(bone.name, old))
        copy = self._tx.new(collider.copy())
        link(copy, collections_beside(self._scene, target))
        copy.parent, copy.parent_type, copy.parent_bone = target, "BONE", twin.name
        inverse = new @ np.linalg.pinv(np.array(collider.matrix_basis))
        copy.matrix_parent_inverse = Matrix(inverse.tolist())
        self.made.append(copy)
        return [copy]

    def _on(self, bone: Any) -> list[Any]:
        return [obj for obj in self._earlier if placing.bone_of(obj) == bone]


def _is_in_place_of(capsule: Array, other: Array) -> bool:
    apart = norm((capsule - other)[:, :3].mean(axis=0))
    return bool(apart[0] <= other[:, 3].max())
