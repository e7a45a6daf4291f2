"""Carry the user's animation over when a bake replaces a mesh or a curve by a new one."""

from __future__ import annotations

from typing import Any

import bpy

from .. import compat
from ..geometry.holders import holder_of
from ..transaction import Transaction, exists
from . import drivers

# Each end of the slider is clamped by the other, so one is set twice.
_BLOCK_PROPERTIES = (
    "interpolation",
    "mute",
    "vertex_group",
    "lock_shape",
    "slider_max",
    "slider_min",
    "slider_max",
    "value",
)


def retarget_drivers(tx: Transaction, old: Any, new: Any) -> None:
    """On commit, drivers that read `old` or its shape keys read `new`, if `old` is then unused.

    A driver does not count as a user, so it would lose its target when `old` is deleted.
    """

    def retarget() -> None:
        # A linked duplicate's bake may have deleted the data that they shared.
        if not (exists(old) and exists(new)):
            return
        if old.users:
            return
        successors = {old: new}
        if old.shape_keys and new.shape_keys:
            successors[old.shape_keys] = new.shape_keys
        users = set().union(*bpy.data.user_map(subset=list(successors)).values()) - {old}
        for owner in [*users, *(getattr(user, "node_tree", None) for user in users)]:
            for curve in drivers.all_on(owner):
                for variable in curve.driver.variables:
                    for target in variable.targets:
                        if target.id in successors:
                            target.id = successors[target.id]

    tx.on_commit(retarget)


def add_shape_keys_like(tx: Transaction, source: Any, target: Any) -> None:
    """Give `target` keys with the settings and the animation of those of `source`, all at rest."""
    old = source.shape_keys
    with holder_of(target) as holder:
        for block in old.key_blocks:
            holder.shape_key_add(name=block.name, from_mix=False)
    new = target.shape_keys
    new.use_relative = old.use_relative
    new.eval_time = old.eval_time
    for before, after in zip(old.key_blocks, new.key_blocks, strict=True):
        for name in _BLOCK_PROPERTIES:
            setattr(after, name, getattr(before, name))
        after.relative_key = new.key_blocks[before.relative_key.name]
    copy_animation(old, new)
    if old.animation_data and old.animation_data.nla_tracks:
        tx.discard(f'the NLA tracks of the shape keys of "{source.name}"')


def copy_animation(source: Any, target: Any) -> None:
    """Give new data the action and the drivers of `source`, but not its NLA tracks."""
    old = source.animation_data
    if old is None:
        return
    new = target.animation_data_create()
    slot = compat.slot_of(old)
    compat.assign_action(new, old.action, slot.identifier if slot else None)
    for curve in old.drivers:
        new.drivers.from_existing(src_driver=curve)
