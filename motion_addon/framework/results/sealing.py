"""Notice damage to an effect's result, and the user's edits of its baked keys."""

from __future__ import annotations

from contextlib import suppress

from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.errors import MotionError, contained
from ..base import AnyEffect
from ..notes import listed_names
from . import marks


def seal_of(effect: AnyEffect) -> Seal:
    seal = Seal()
    effect.kind.seal(effect, seal)
    return seal


def is_damaged(effect: AnyEffect) -> bool:
    """Whether the result differs from what the last bake wrote. The effect is intact."""
    # In Edit Mode, a mesh's attributes cannot be read. Any damage shows on leaving it.
    if any(obj.mode == "EDIT" and obj.type == "MESH" for obj in effect.created):
        return False
    return bool(effect.seal) and seal_of(effect).digest != effect.seal


def seal_so_far(effect: AnyEffect, *, keys_only: bool = False) -> Seal:
    """As much as can be sealed of an effect that may not be intact."""
    seal = Seal(keys_only=keys_only)
    with suppress(MotionError), contained(effect.host.name, is_expected=True):
        effect.kind.seal(effect, seal)
    return seal


def before_bake(tx: Transaction, effect: AnyEffect) -> Seal:
    """Say that edited keys are about to be replaced."""
    seal = seal_so_far(effect, keys_only=True)
    if edited := [obj.name for obj in seal.keyed if marks.has_edited_keys(obj, seal)]:
        tx.discard(f"your edits of the baked keys of {listed_names(edited)}")
    return seal


def after_bake(tx: Transaction, effect: AnyEffect, before: Seal | None) -> None:
    seal = seal_of(effect)
    # Format 1 has no seal, so nothing tells an edited key from one that is out of date.
    unsealed = before.keyed if before and not effect.seal and tx.keeps_work else {}
    if any(old.curves and seal.keyed.get(obj) != old for obj, old in unsealed.items()):
        tx.discard("keys from an earlier Motion Toolkit, with any edits that you made to them")
    effect.seal = seal.digest
    marks.stamp(tx, effect, seal)
