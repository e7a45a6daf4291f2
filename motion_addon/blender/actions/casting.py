"""Which actions fit a rig, and who plays each of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import bpy
from bpy.types import Action, FCurve, Object

from .. import compat
from ..animation.object_layers import is_helper
from ..transaction import is_generated

_BONE = re.compile(r'pose\.bones\["((?:\\.|[^"\\])*)"\]')
_DEFAULT_TRACK = re.compile(r"(\[Action Stash\]|NlaTrack)(\.\d+)?")
# An action may still have curves for bones that have been deleted.
_MIN_FIT = 0.5


class Part(NamedTuple):
    """What one object, or one set of shape keys, plays in a clip."""

    owner: Any
    action: Action
    action_slot: Any

    @property
    def curves(self) -> list[FCurve]:
        return compat.played_curves(self)


class Cast:
    """Some objects with their shape keys, and the rigs that move them."""

    def __init__(self, objects: Iterable[Object]) -> None:
        members = _with_movers(objects)
        self.rigs = [obj for obj in members if obj.pose]
        keys = (getattr(obj.data, "shape_keys", None) for obj in members)
        self._owners = [*members, *dict.fromkeys(filter(None, keys))]
        self._parts: dict[Action, list[Part]] = {}

    def fitting(self) -> list[Action]:
        """By name, the actions of the rigs, short of poses and of those that constraints play."""
        constraints = (c for rig in self.rigs for bone in rig.pose.bones for c in bone.constraints)
        rigging = {getattr(constraint, "action", None) for constraint in constraints}
        return [
            action
            for action in bpy.data.actions
            if not (is_generated(action) or _is_pose(action) or action in rigging)
            and any(part.owner in self.rigs for part in self.parts(action))
        ]

    def parts(self, action: Action) -> list[Part]:
        """The action goes to whatever already has it, and otherwise to the rigs that it fits."""
        if action not in self._parts:
            own = [part for owner in self._owners if (part := _own_part(owner, action))]
            if not any(part.owner in self.rigs for part in own):
                own = [*self._best_fits(action), *own]
            own.sort(key=lambda part: part.owner not in self.rigs)
            self._parts[action] = [*own, *self._companions(own)]
        return self._parts[action]

    def name_of(self, action: Action) -> str:
        """Where actions have no slots, the glTF importer adds the rig's name to each clip's."""
        for part in self.parts(action):
            for track in _tracks_of(part):
                if action.name == f"{track.name}_{part.owner.name}":
                    return str(track.name)
        return action.name

    def _best_fits(self, action: Action) -> list[Part]:
        fits: dict[Object, tuple[int, Any]] = {}
        for slot in compat.slots_in(action):
            names = bones_in(compat.played_curves(SimpleNamespace(action=action, action_slot=slot)))
            for rig in self.rigs if names else ():
                count = len(names.intersection(rig.pose.bones.keys()))
                if count > _MIN_FIT * len(names) and count > fits.get(rig, (0, None))[0]:
                    fits[rig] = count, slot
        best = max((count for count, _ in fits.values()), default=0)
        return [Part(rig, action, slot) for rig, (count, slot) in fits.items() if count == best]

    def _companions(self, parts: Sequence[Part]) -> Iterator[Part]:
        """As in glTF, NLA tracks of one name make one clip, such as a walk and its blinking."""
        names = {track.name for part in parts for track in _tracks_of(part)}
        names = {name for name in names if not _DEFAULT_TRACK.fullmatch(name)}
        busy = {part.owner for part in parts}
        for owner in (o for o in self._owners if names and o not in busy and o.animation_data):
            tracks = (t for t in owner.animation_data.nla_tracks if t.name in names)
            strip = next((t.strips[0] for t in tracks if len(t.strips) == 1), None)
            if strip and strip.action:
                yield Part(owner, strip.action, compat.slot_of(strip))


def bone_in(path: str) -> str:
    """The name of the pose bone that a data path leads into, or ""."""
    found = _BONE.match(path)
    return bpy.utils.unescape_identifier(found[1]) if found else ""


def bones_in(curves: Iterable[FCurve]) -> set[str]:
    return set(map(bone_in, {curve.data_path for curve in curves})) - {""}


def _with_movers(objects: Iterable[Object]) -> list[Any]:
    """These objects, and their parents and targets, such as the control rig of a game rig."""
    found: list[Any] = list(dict.fromkeys(objects))
    seen = {None, *found}
    for obj in found:
        holders = [obj, *(obj.pose.bones if obj.pose else ())]
        linked = [getattr(c, "target", None) for holder in holders for c in holder.constraints]
        linked += [m.object for m in obj.modifiers if m.type == "ARMATURE"]
        found += [other for other in dict.fromkeys([obj.parent, *linked]) if other not in seen]
        seen.update(linked, [obj.parent])
    return [obj for obj in found if not is_helper(obj)]


def _own_part(owner: Any, action: Action) -> Part | None:
    """Whether the owner plays the action, has it in its NLA, or has a slot of its name there."""
    animation = owner.animation_data
    strips = (s for track in animation.nla_tracks for s in track.strips) if animation else ()
    for user in filter(None, (animation, *strips)):
        if user.action == action and compat.played_curves(user):
            return Part(owner, action, compat.slot_of(user))
    for slot in filter(None, compat.slots_in(action)):
        if slot.name_display == owner.name and slot.target_id_type == owner.id_type:
            return Part(owner, action, slot)
    return None


def _tracks_of(part: Part) -> list[Any]:
    """The owner's NLA tracks that hold only this action."""
    animation = part.owner.animation_data
    tracks = animation.nla_tracks if animation else ()
    return [track for track in tracks if [s.action for s in track.strips] == [part.action]]


def _is_pose(action: Action) -> bool:
    start, end = action.curve_frame_range[:]
    return bool(action.asset_data) and end - start <= 1
