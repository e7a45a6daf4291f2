"""Copy an action before keys are written, and decide what becomes of the one that it replaces.

A *finished* action is the copy that a conversion leaves. It carries a digest of its contents, by
which the next conversion knows whether the user has edited it or it may simply be replaced.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from bpy.types import Action

from ...core.errors import MotionError
from ...core.remarks import remark
from .. import compat
from ..data.bulk import read
from ..transaction import Transaction, delete_unused, is_generated, mark_generated, unmark_generated

_FINISHED = "motion_finished"
_AS_BAKED = "motion_as_baked"
_KEY_NUMBERS = {
    "co": 2,
    "handle_left": 2,
    "handle_right": 2,
    "back": 1,
    "amplitude": 1,
    "period": 1,
}
_KEY_ENUMS = ("interpolation", "easing", "type")
# So many of a bake's new actions are named after their objects.
_NAMED_ACTIONS = 200


@dataclass
class _Lineage:
    """What lets the players of one action with several slots end up in one finished action."""

    source: str = ""
    """That action's name and digest."""
    converted: list[str] = field(default_factory=list)
    """The identifiers of the slots that have been converted."""


# The finished actions that each open transaction has made, and so may go on writing to.
_drafts: WeakKeyDictionary[Transaction, dict[Action, _Lineage]] = WeakKeyDictionary()
# The actions that each committing transaction will delete at its end.
_superseded: WeakKeyDictionary[Transaction, dict[int, Action]] = WeakKeyDictionary()


def copy_for_bake(tx: Transaction, owner: Any) -> Action:
    """Give an object, or any other data, a generated copy of its action, or a new one."""
    animation = _editable_animation(tx, owner)
    source = animation.action
    copy = mark_generated(_play_copy(tx, animation, source))
    if source and (is_generated(source) or _lineage_if_unedited(source)):
        tx.on_commit(lambda: _supersede_in_bulk(tx, source, copy))
    elif source:
        remark(f'"{owner.name}" now plays a copy of your action "{source.name}", which is kept.')
        _keep_both(tx, animation, source, copy)
    return copy


class BlankActions:
    """New generated actions for many objects in one bake.

    Blender goes through the whole file for each new slot, so all but the first few are copies.
    """

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._count = 0
        self._blank: tuple[Any, str] | None = None

    def give(self, obj: Any) -> None:
        """To an object that has no action."""
        tx = self._tx
        animation = _editable_animation(tx, obj)
        self._count += 1
        if self._blank:
            blank, slot = self._blank
            tx.on_rollback(lambda: compat.assign_action(animation, None, None))
            compat.assign_action(animation, tx.new(blank.copy()), slot)
            return
        action: Any = copy_for_bake(tx, obj)
        if self._count >= _NAMED_ACTIONS:
            compat.editable_channels(animation)
            blank = tx.new(action.copy())
            blank.name = "Motion Keys"
            self._blank = blank, _slot_identifier(animation)
            tx.on_commit(lambda: delete_unused([blank]))


def copy_for_user(tx: Transaction, owner: Any) -> None:
    """Give the owner a copy of its action that no later operation deletes."""
    animation = _editable_animation(tx, owner)
    source = animation.action
    copy = _play_copy(tx, animation, source)
    unmark_generated(copy)
    copy.pop(_FINISHED, None)
    if source and is_generated(source):
        tx.on_commit(lambda: _supersede(source, copy))
    elif source:
        _keep_both(tx, animation, source, copy)


def copy_to_finish(tx: Transaction, owner: Any) -> None:
    """Give the owner a finished action to write to. A transaction makes only one for it."""
    animation = _editable_animation(tx, owner)
    source, slot = animation.action, _slot_identifier(animation)
    drafts = _drafts.setdefault(tx, {})
    if source in drafts:
        return
    is_shared = bool(slot) and len(compat.slots_in(source)) > 1
    lineage = _lineage_if_unedited(source)
    base, origin = source, f"{source.name} {_digest(source)}" if is_shared else ""
    if is_shared and not lineage:
        tx.on_commit(lambda: _keep(source))
        for draft, known in drafts.items():
            if known.source == origin and slot not in known.converted:
                known.converted.append(slot)
                _play(tx, animation, draft)
                return
        base, lineage = _finished_from(origin, slot) or (source, None)
    others = _players(base) if lineage and is_shared else []
    copy = _play_copy(tx, animation, base)
    for other in others:
        if other != animation:
            _play(tx, other, copy)
    known = drafts[copy] = lineage or _Lineage(origin)
    if slot not in known.converted:
        known.converted.append(slot)
    if lineage:
        copy.use_fake_user = _is_kept_unassigned(base, animation)
        tx.on_commit(lambda: _supersede(base, copy))
    elif source:
        copy.name = source.name if _FINISHED in source else f"{source.name} Baked"
        if is_generated(source):
            tx.on_commit(lambda: _supersede_if_contained(source, copy))
        else:
            _keep_both(tx, animation, source, copy)
    tx.on_commit(lambda: _mark_finished(copy, known))


def replace_earlier_bake(action: Action, name: str) -> None:
    """Name a result of Bake Actions. It takes the place of the last one, unless that was edited."""
    action.pop(_FINISHED, None)
    for old in [other for other in bpy.data.actions if other != action and other.get(_AS_BAKED)]:
        if old[_AS_BAKED] == f"{name} {_digest(old)}" and not (old.library or old.asset_data):
            old.user_remap(action)
            kept_name = old.name
            bpy.data.actions.remove(old)
            break
    else:
        kept_name = name
    action.name, action[_AS_BAKED] = kept_name, f"{name} {_digest(action)}"


def _editable_animation(tx: Transaction, owner: Any) -> Any:
    if owner.animation_data is None:
        owner.animation_data_create()
        tx.on_rollback(owner.animation_data_clear)
    if owner.animation_data.use_tweak_mode:
        raise MotionError(f'Leave NLA tweak mode on "{owner.name}" first.')
    return owner.animation_data


def _slot_identifier(animation: Any) -> str:
    slot = compat.slot_of(animation)
    return str(slot.identifier) if slot else ""


def _play(tx: Transaction, animation: Any, action: Action) -> None:
    """Switch to a copy of the present action, through the same slot."""
    old, slot = animation.action, _slot_identifier(animation)
    tx.on_rollback(lambda: compat.assign_action(animation, old, slot))
    compat.assign_action(animation, action, slot)


def _play_copy(tx: Transaction, animation: Any, source: Any) -> Action:
    name = f"{animation.id_data.name}Action"
    copy: Action = tx.new(source.copy() if source else bpy.data.actions.new(name))
    if copy.asset_data:
        copy.asset_clear()
    copy.use_fake_user = False
    _play(tx, animation, copy)
    return copy


def _is_kept_unassigned(action: Action, animation: Any) -> bool:
    """Whether the action would outlast a save after its owner has gone on to another one."""
    return bool(
        action.use_fake_user or action.asset_data or action.library or _is_in_nla(action, animation)
    )


def _is_in_nla(action: Action, animation: Any) -> bool:
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for strip in strips:
        strips.extend(strip.strips)
    return any(strip.action == action for strip in strips)


def _keep_both(tx: Transaction, animation: Any, source: Action, copy: Action) -> None:
    """A fake user stands in for a stash or an asset mark, since those are the user's to make."""
    copy.use_fake_user = _is_kept_unassigned(source, animation)
    if not _is_in_nla(source, animation):
        tx.on_commit(lambda: _keep(source))


def _keep(action: Action) -> None:
    """Other users do not count, since they may be unused data that a save drops."""
    if not action.library:
        unmark_generated(action)
        action.use_fake_user = True


def _supersede_in_bulk(tx: Transaction, old: Action, new: Action) -> None:
    """Each deletion searches the whole file, so one serves all the actions of a transaction."""
    if tx not in _superseded:
        _superseded[tx] = {}
        tx.on_commit(lambda: _delete_superseded(tx))

    def put_aside(unused: list[Action]) -> None:
        for action in unused:
            _superseded[tx][action.session_uid] = action
            action.name = f"Motion Superseded {action.session_uid}"

    with suppress(ReferenceError):
        if old.session_uid not in _superseded[tx]:
            _supersede(old, new, put_aside)


def _delete_superseded(tx: Transaction) -> None:
    remaining = []
    for action in _superseded.pop(tx).values():
        # Something else that the transaction deleted may have taken it along.
        with suppress(ReferenceError):
            remaining += [action] if action.users == 0 else []
    delete_unused(remaining)


def _supersede(
    old: Action, new: Action, delete: Callable[[list[Action]], None] = delete_unused
) -> None:
    """Delete `old` unless it is in use, and pass on its name and its fake user."""
    # Several owners may have shared it, and the first has then deleted it already.
    with suppress(ReferenceError):
        if old.users > old.use_fake_user or old.asset_data or old.library:
            return
        name, has_fake_user = old.name, old.use_fake_user
        old.use_fake_user = False
        delete([mark_generated(old)])
        new.name = name
        new.use_fake_user |= has_fake_user


def _supersede_if_contained(old: Action, new: Action) -> None:
    """A generated action holds the user's keys too, if they have keyed its owner."""
    with suppress(ReferenceError):
        if set(_curve_digests(old)) <= set(_curve_digests(new)):
            _supersede(old, new)
        else:
            _keep(old)


def _mark_finished(action: Action, lineage: _Lineage) -> None:
    action[_FINISHED] = json.dumps([_digest(action), lineage.source, lineage.converted])


def _lineage_if_unedited(action: Action | None) -> _Lineage | None:
    """None unless this is a finished action that is still as a conversion left it."""
    if not (action and action.get(_FINISHED)) or action.library or action.asset_data:
        return None
    try:
        digest, source, slots = json.loads(action[_FINISHED])
    except (TypeError, ValueError):
        return None
    return _Lineage(source, slots) if digest == _digest(action) else None


def _finished_from(origin: str, slot: str) -> tuple[Action, _Lineage] | None:
    """An earlier conversion's copy of the same action, in which this slot is still free."""
    for action in bpy.data.actions:
        lineage = _lineage_if_unedited(action)
        if lineage and lineage.source == origin and slot not in lineage.converted:
            played = set(map(_slot_identifier, _players(action)))
            if played and slot not in played:
                return action, lineage
    return None


def _players(action: Action) -> list[Any]:
    """The animation data that play the action, each through its own slot. Else none at all."""
    users = bpy.data.user_map(subset=[action])[action]
    owners = {data for user in users for data in (user, getattr(user, "node_tree", None))}
    found = [getattr(owner, "animation_data", None) for owner in owners]
    players = [animation for animation in found if animation and animation.action == action]
    slots = set(map(_slot_identifier, players))
    return players if len(slots) == action.users - action.use_fake_user else []


def _digest(action: Action) -> str:
    markers = [(marker.name, marker.frame) for marker in action.pose_markers]
    playback = action.use_frame_range, action.frame_start, action.frame_end, action.use_cyclic
    text = repr((markers, playback, _curve_digests(action)))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _curve_digests(action: Any) -> list[bytes]:
    return [
        _curve_digest(curve, slot.identifier if slot else "")
        for slot in compat.slots_in(action)
        for curve in compat.played_curves(SimpleNamespace(action=action, action_slot=slot))
    ]


def _curve_digest(curve: Any, slot: str) -> bytes:
    is_muted = curve.mute or bool(curve.group and curve.group.mute)
    modifiers = list(map(_modifier_settings, curve.modifiers))
    settings = slot, curve.data_path, curve.array_index, curve.extrapolation, is_muted, modifiers
    digest = hashlib.blake2b(repr(settings).encode(), digest_size=16)
    for name, width in _KEY_NUMBERS.items():
        digest.update(read(curve.keyframe_points, name, width).tobytes())
    for name in _KEY_ENUMS:
        digest.update(read(curve.keyframe_points, name, 1, np.int32).tobytes())
    return digest.digest()


def _modifier_settings(modifier: Any) -> list[Any]:
    names = set(modifier.bl_rna.properties.keys()) - {"active", "show_expanded", "is_valid"}
    values = [getattr(modifier, name) for name in sorted(names)]
    points = [(p.frame, p.min, p.max) for p in getattr(modifier, "control_points", ())]
    plain = [value for value in values if isinstance(value, str | int | float)]
    return [*plain, *points, *getattr(modifier, "coefficients", ())]
