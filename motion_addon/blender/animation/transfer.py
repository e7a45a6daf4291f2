"""Carry the user's animation over when a bake replaces a mesh or a curve by a new one."""

from __future__ import annotations

from typing import Any

import bpy

from .. import compat
from ..transaction import Transaction
from . import drivers


def retarget_drivers(tx: Transaction, old: Any, new: Any) -> None:
    """On commit, drivers that read `old` or its shape keys read `new`, if `old` is then unused.

    A driver does not count as a user, so it would lose its target when `old` is deleted.
    """

    def retarget() -> None:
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
