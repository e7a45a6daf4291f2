"""Move whatever is attached to a hose's bones to the matching place on the rebuilt chain."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Camera, Object
from mathutils import Matrix, Vector

from ...blender.data.bulk import read
from ...blender.data.references import constraints_of
from ...blender.geometry.vertex_data import (
    GroupWeights,
    groups_renamed,
    move_points,
    read_groups,
    write_groups,
)
from ...blender.transaction import Transaction
from ...core.animation.transforms import transform_points
from ...core.geometry.vectors import Array
from . import bone_names
from .bone_chain import ChainChange, Spot, along_y

# The object pointers of constraints, modifiers and cameras, each with its field for a bone's name.
_BONE_FIELDS = (
    ("target", "subtarget"),
    ("pole_target", "pole_subtarget"),
    ("space_object", "space_subtarget"),
    ("object", "subtarget"),
    ("object_from", "bone_from"),
    ("object_to", "bone_to"),
    ("texture_coords_object", "texture_coords_bone"),
    ("mask_tex_map_object", "mask_tex_map_bone"),
    ("focus_object", "focus_subtarget"),
)
# A shift below this fraction of a bone's length is rounding.
_NEGLIGIBLE = 1e-5


class Attachments:
    def __init__(self, tx: Transaction, rig: Any, change: ChainChange, undo: Matrix) -> None:
        """`undo` takes a transform that the user applied to the rig back off its rest pose."""
        self._tx, self._rig, self._change, self._undo = tx, rig, change, undo
        self._renames = change.renames()

    def move_all(self, skin: Object | None) -> None:
        """The skin's mesh is left alone, since it is rebuilt."""
        for user in bone_names.users_of(self._rig, self._rig.data):
            self._move_drivers(user)
            if isinstance(user, Camera):
                self._move_to_heads(user.dof)
            if not isinstance(user, Object):
                continue
            self._move_child(user)
            for holder, constraint in constraints_of(user):
                self._move_constraint(holder, constraint)
            for modifier in user.modifiers:
                self._move_modifier(modifier)
            if user != skin and self._is_deformed(user):
                self._move_weighted(user)

    def _set(self, struct: Any, name: str, value: object) -> None:
        if getattr(struct, name) != value:
            self._tx.set(struct, name, value)

    def _shift(self, struct: Any, name: str, distance: float) -> None:
        """Shift a matrix that leads into a bone's space along that bone."""
        if abs(distance) > _NEGLIGIBLE * self._change.link:
            self._tx.set(struct, name, along_y(distance) @ getattr(struct, name))

    def _set_bone(self, struct: Any, field: str, bone: str, matrix: str, shift: float) -> None:
        """Choosing another bone makes Blender reset the inverse matrix, in a rollback too."""
        if getattr(struct, field) != bone:
            inverse = getattr(struct, matrix).copy()
            self._tx.set(struct, matrix, inverse)
            self._tx.set(struct, field, bone)
            setattr(struct, matrix, inverse)
        self._shift(struct, matrix, shift)

    def _names_bone(self, struct: Any, pointer: str, field: str) -> bool:
        is_rig = getattr(struct, pointer, None) == self._rig
        return is_rig and getattr(struct, field, "") in self._change

    def _move_child(self, obj: Any) -> None:
        if obj.parent_type != "BONE" or not self._names_bone(obj, "parent", "parent_bone"):
            return
        change, name = self._change, obj.parent_bone
        offset = (obj.matrix_parent_inverse @ obj.matrix_basis).translation.y
        if self._rig.data.bones[change.counterpart(name)].use_relative_parent:
            spot = change.at_rest(name, offset)
            shift = spot.rest_shift
        else:
            # A child's offset starts at the bone's tail.
            spot = change.at_distance(name, change.length_of(name) + offset)
            shift = spot.shift + change.length_of(name) - change.link
        self._set_bone(obj, "parent_bone", spot.bone, "matrix_parent_inverse", shift)

    def _move_constraint(self, holder: Any, constraint: Any) -> None:
        change = self._change
        if constraint.type == "ARMATURE":
            self._move_armature_constraint(holder, constraint)
        if not self._names_bone(constraint, "target", "subtarget"):
            self._move_to_heads(constraint)
            return
        name = constraint.subtarget
        if constraint.type == "CHILD_OF":
            own = holder.matrix_basis
            if not isinstance(holder, Object):
                own = holder.id_data.matrix_world @ holder.bone.matrix_local @ own
            elif holder.parent:
                own = holder.parent.matrix_world @ holder.matrix_parent_inverse @ own
            spot = change.at_distance(name, (constraint.inverse_matrix @ own).translation.y)
            self._shift(constraint, "inverse_matrix", spot.shift)
            bone = spot.bone
        elif hasattr(constraint, "head_tail"):
            spot = change.at_fraction(name, constraint.head_tail)
            if abs(spot.fraction - constraint.head_tail) > _NEGLIGIBLE:
                self._set(constraint, "head_tail", min(max(spot.fraction, 0.0), 1.0))
            bone = spot.bone
        else:
            bone = change.counterpart(name)
        self._move_to_heads(constraint, skip="subtarget")
        self._set(constraint, "subtarget", bone)

    def _move_armature_constraint(self, holder: Any, constraint: Any) -> None:
        """It deforms its owner from the rest pose, so an object has to move with that."""
        targets = [t for t in constraint.targets if self._names_bone(t, "target", "subtarget")]
        if not (targets and isinstance(holder, Object)):
            for target in targets:
                self._set(target, "subtarget", self._change.counterpart(target.subtarget))
            return
        space = Matrix()
        if holder.parent:
            space = holder.parent.matrix_world @ holder.matrix_parent_inverse
        to_rig = self._rig.matrix_world.inverted_safe() @ space
        position = self._undo @ to_rig @ holder.matrix_basis.translation
        spots = [self._change.at_rest(target.subtarget, position.y) for target in targets]
        for target, spot in zip(targets, spots, strict=True):
            self._set(target, "subtarget", spot.bone)
        position.y += sum(spot.rest_shift for spot in spots) / len(spots)
        offset = to_rig.inverted_safe() @ position - holder.matrix_basis.translation
        if offset.length > _NEGLIGIBLE * self._change.link:
            self._tx.set(holder, "delta_location", holder.delta_location + offset)

    def _move_modifier(self, modifier: Any) -> None:
        if modifier.type == "HOOK" and self._names_bone(modifier, "object", "subtarget"):
            inverse = modifier.matrix_inverse
            spot = self._change.at_distance(
                modifier.subtarget, (inverse @ Vector(modifier.center)).y
            )
            self._set_bone(modifier, "subtarget", spot.bone, "matrix_inverse", spot.shift)
        else:
            self._move_to_heads(modifier)

    def _move_to_heads(self, struct: Any, skip: str = "") -> None:
        for pointer, field in _BONE_FIELDS:
            if field != skip and self._names_bone(struct, pointer, field):
                self._set(struct, field, self._change.at_head(getattr(struct, field)))

    def _move_drivers(self, data: Any) -> None:
        for target in bone_names.driver_targets(data):
            if target.id not in (self._rig, self._rig.data):
                continue
            if target.bone_target in self._change:
                self._set(target, "bone_target", self._change.at_head(target.bone_target))
            self._set(target, "data_path", bone_names.renamed_path(target.data_path, self._renames))

    def _is_deformed(self, obj: Any) -> bool:
        rigs = [modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE"]
        if obj.parent_type == "ARMATURE":
            rigs.append(obj.parent)
        return obj.type == "MESH" and self._rig in rigs

    def _move_weighted(self, obj: Any) -> None:
        """A mesh of the user's that the bones deform. Each vertex group moves as a whole."""
        tx, change = self._tx, self._change
        old_groups = read_groups(obj)
        if not any(name in change or name in change.riders for name in old_groups):
            return
        if obj.data.library or obj.data.is_editmode:
            tx.discard(f'the fit of "{obj.name}" to the bones, since its mesh cannot be changed')
            return
        if obj.data.users - obj.data.use_fake_user > 1:
            bone_names.replace_data(tx, obj, tx.new(obj.data.copy()))
        to_rig = np.array(self._rig.matrix_world.inverted_safe() @ obj.matrix_world)
        positions = transform_points(to_rig, read(obj.data.vertices, "co", 3).astype(float))
        at_rest = transform_points(np.array(self._undo), positions)
        spots = {
            name: self._spot_of(name, group, at_rest)
            for name, group in old_groups.items()
            if name in change
        }
        shifts = change.riders | {name: spot.rest_shift for name, spot in spots.items()}
        offsets = self._blended_offsets(old_groups, shifts, at_rest - positions)
        if np.abs(offsets).max(initial=0.0) > _NEGLIGIBLE * change.link:
            local_offsets = offsets @ np.linalg.pinv(to_rig[:3, :3]).T
            move_points(tx, obj.data, lambda points: points + local_offsets)
        renames = {name: spot.bone for name, spot in spots.items() if spot.bone != name}
        if renames:
            with groups_renamed(tx, obj, renames):
                tx.on_rollback(lambda: write_groups(obj, old_groups))
                write_groups(obj, _merged_groups(old_groups, renames, len(positions)))

    def _spot_of(self, name: str, group: GroupWeights, at_rest: Array) -> Spot:
        if not group.weights.any():
            return self._change.at_fraction(name, 0.5)
        centre = np.average(at_rest[group.vertices, 1], weights=group.weights)
        return self._change.at_rest(name, float(centre))

    def _blended_offsets(
        self, groups: dict[str, GroupWeights], shifts: dict[str, float], undone: Array
    ) -> Array:
        """Weighted as the Armature modifier does it. `undone` is each vertex's offset by `undo`."""
        offsets, totals = np.zeros_like(undone), np.zeros(len(undone))
        for name, (vertices, weights) in groups.items():
            if name in shifts:
                offsets[vertices] += weights[:, None] * (undone[vertices] + [0, shifts[name], 0])
            if name in shifts or name in self._rig.data.bones:
                totals[vertices] += weights
        return np.asarray(offsets / np.maximum(totals, 1e-12)[:, None])


def revalidate(rig: Any) -> None:
    """Blender disables a constraint whose bone is missing, until its bone is set again."""
    for user in bone_names.users_of(rig):
        for _, constraint in constraints_of(user) if isinstance(user, Object) else ():
            for item in () if constraint.is_valid else getattr(constraint, "targets", [constraint]):
                if getattr(item, "target", None) == rig and hasattr(item, "subtarget"):
                    item.subtarget = item.subtarget


def _merged_groups(
    groups: dict[str, GroupWeights], renames: dict[str, str], vertex_count: int
) -> dict[str, GroupWeights]:
    merged: dict[str, GroupWeights] = {}
    for old_name, group in groups.items():
        name = renames.get(old_name, old_name)
        if name in merged:
            total = merged[name].dense(vertex_count) + group.dense(vertex_count)
            merged[name] = GroupWeights.from_dense(total.clip(max=1.0))
        else:
            merged[name] = group
    return merged
