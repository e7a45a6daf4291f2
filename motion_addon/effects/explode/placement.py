"""Where an explosion's objects hang in the scene.

They are children of their source, in its space without its scale, so they stay in place if the
owner is deleted. Outside an assembly, a constraint adds the owner's own transform, so that moving
the owner moves them. Their own channels are then locked, or transforming them together with the
owner would move them twice.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Object
from mathutils import Matrix

from ...blender.transaction import Transaction
from .state import ExplodeData

_CONSTRAINT = "Follow Owner"
_LOCKS = "lock_location", "lock_rotation", "lock_scale"
# A shear that is far too small to move anything. Apply Transforms on a parent rewrites its
# children's channels and parent inverses, and the loss of this value is the only sign of that.
_WATERMARK = 2.0**-100


class Placement(NamedTuple):
    source: Object
    owner: Object
    parent: Object
    inverse: Matrix
    follows_owner: bool
    """Whether it takes the constraint."""

    def is_met_by(self, obj: Any) -> bool:
        """A parent that the user has chosen is theirs."""
        if obj.parent != self.parent:
            return obj.parent not in {self.source, self.owner, None}
        has_constraint = _constraint_on(obj, self.owner) is not None
        return _is_same(obj.matrix_parent_inverse, self.inverse) and (
            has_constraint == self.follows_owner
        )

    def apply(self, obj: Any) -> None:
        """For a new object."""
        _set_parent(obj, self.parent, self.inverse)
        if self.follows_owner:
            _add_constraint(obj, self.owner)
            for name in _LOCKS:
                setattr(obj, name, (True, True, True))

    def restore(self, tx: Transaction, obj: Any) -> None:
        if self.is_met_by(obj):
            return
        set_parent(tx, obj, self.parent, self.inverse)
        constraint = _constraint_on(obj, self.owner)
        if self.follows_owner and not constraint:
            added = _add_constraint(obj, self.owner)
            tx.on_rollback(lambda: obj.constraints.remove(added))
            set_locked(tx, obj, is_locked=True)
        elif constraint and not self.follows_owner:
            tx.set(constraint, "target", None)
            tx.on_commit(lambda: obj.constraints.remove(constraint))
            set_locked(tx, obj, is_locked=False)


def of(effect: ExplodeData, source: Object, scale: Sequence[float]) -> Placement:
    host, is_assembly = effect.host, effect.settings.is_assembly
    if is_assembly or host.parent == source:
        return Placement(source, host, source, unscaling(scale), follows_owner=not is_assembly)
    return under_owner(host, source)


def under_owner(owner: Object, source: Object) -> Placement:
    return Placement(source, owner, owner, unscaling((1, 1, 1)), follows_owner=False)


def unscaling(scale: Sequence[float]) -> Matrix:
    """The parent inverse that cancels a source's scale, which the pieces' meshes include."""
    matrix = Matrix.Diagonal([*(1 / factor for factor in scale), 1.0])
    matrix[0][1] = _WATERMARK
    return matrix


def was_compensated(obj: Object) -> bool:
    """Whether Blender has rewritten its channels, to keep it in place under a changed parent."""
    return obj.matrix_parent_inverse[0][1] != _WATERMARK


def has_own_constraints(obj: Object, owner: Object) -> bool:
    return len(obj.constraints) > (_constraint_on(obj, owner) is not None)


def is_owner_astray(effect: ExplodeData) -> bool:
    """Whether Clear Parent has dropped the owner at the world's origin."""
    host = effect.host
    return not (effect.settings.is_assembly or host.parent) and host.matrix_basis == Matrix()


def place_owner(
    tx: Transaction, effect: ExplodeData, scale: Sequence[float], *, was_assembly: bool
) -> None:
    """Outside an assembly, the owner stands at the source, unless the user has moved it."""
    host, source = effect.host, effect.settings.obj
    if effect.settings.is_assembly:
        return
    if host.parent == source:
        must_reset = "sources" in effect.state and was_compensated(host)
    elif is_owner_astray(effect) or (was_assembly and not host.parent):
        must_reset = True
    else:
        return
    if must_reset:
        tx.set(host, "matrix_basis", Matrix())
    set_parent(tx, host, source, unscaling(scale))


def set_locked(tx: Transaction, obj: Any, *, is_locked: bool) -> None:
    for name in _LOCKS:
        tx.on_rollback(functools.partial(setattr, obj, name, getattr(obj, name)[:]))
        setattr(obj, name, (is_locked,) * 3)


def set_parent(tx: Transaction, obj: Any, parent: Object, inverse: Matrix) -> None:
    """Setting a parent clears its inverse, so the two are set and rolled back together."""
    old_inverse = obj.matrix_parent_inverse.copy()
    tx.on_rollback(functools.partial(_set_parent, obj, obj.parent, old_inverse))
    _set_parent(obj, parent, inverse)


def _set_parent(obj: Any, parent: Object | None, inverse: Matrix) -> None:
    obj.parent = parent
    obj.matrix_parent_inverse = inverse


def _is_same(matrix: Matrix, watermarked: Matrix) -> bool:
    return matrix == watermarked and matrix[0][1] == _WATERMARK


def _constraint_on(obj: Any, owner: Object) -> Any:
    for constraint in obj.constraints:
        is_copy = constraint.type == "COPY_TRANSFORMS" and constraint.target == owner
        if is_copy and constraint.mix_mode == "BEFORE_FULL":
            return constraint
    return None


def _add_constraint(obj: Any, owner: Object) -> Any:
    constraint = obj.constraints.new("COPY_TRANSFORMS")
    constraint.name, constraint.target = _CONSTRAINT, owner
    constraint.mix_mode = "BEFORE_FULL"
    constraint.owner_space = constraint.target_space = "LOCAL"
    constraint.show_expanded = False
    obj.constraints.move(len(obj.constraints) - 1, 0)
    return constraint
