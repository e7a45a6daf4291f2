"""Play one action alone for a while, and then put back the user's animation and pose."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, TypeAlias

from bpy.types import Action, Scene

from ...core.errors import MotionError
from .. import compat
from ..animation.unkeyed import unkeyed_values_kept
from ..data.bulk import read, write
from ..data.data_paths import is_custom, set_value
from ..data.objects import evaluate
from ..transaction import Transaction
from .casting import Part, bone_in

Values: TypeAlias = dict[tuple[Any, str], Any]
"""By owner and data path."""

_ALONE = {
    "use_nla": False,
    "action_blend_type": "REPLACE",
    "action_influence": 1.0,
    "action_extrapolation": "HOLD",
}
AT_REST = {
    "location": (0.0, 0.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "rotation_axis_angle": (0.0, 0.0, 1.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}


class Repertoire:
    """All that some owners may play. What one clip keys must not show through in another."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._owners = list(dict.fromkeys(part.owner for part in parts))
        self._present: Values = {}
        self._neutral: Values = {}
        for owner in self._owners:
            if owner.animation_data and owner.animation_data.use_tweak_mode:
                raise MotionError(f'Leave NLA tweak mode on "{owner.name}" first.')
        # Backwards, so that the first action decides a neutral value.
        for part in reversed(parts):
            for curve in part.curves:
                # A curve may be left over from a bone that has been deleted.
                with suppress(ValueError, IndexError):
                    self._add(part, curve)

    @contextmanager
    def kept(self, scene: Scene) -> Iterator[None]:
        """Around all the playing: it leaves its last values behind, and wipes an unkeyed pose."""
        with unkeyed_values_kept():
            try:
                yield
            finally:
                evaluate(scene)
                _set_all(self._present)

    def play(self, tx: Transaction, parts: Sequence[Part]) -> None:
        """The owners that have no part in this clip stand still."""
        playing = {part.owner: part for part in parts}
        for owner in self._owners:
            if owner.animation_data is None:
                owner.animation_data_create()
                tx.on_rollback(owner.animation_data_clear)
            for name, value in _ALONE.items():
                if getattr(owner.animation_data, name) != value:
                    tx.set(owner.animation_data, name, value)
            _assign(tx, owner.animation_data, playing.get(owner))
        _set_all(self._neutral)

    def _add(self, part: Part, curve: Any) -> None:
        if curve.mute or curve.is_empty:
            return
        key = part.owner, curve.data_path
        if key not in self._present:
            self._present[key], self._neutral[key] = _get(*key), _get(*key)
        present, neutral = self._present[key], _neutral_value(part, curve)
        if isinstance(present, list):
            self._neutral[key][curve.array_index] = type(present[0])(neutral)
        elif isinstance(present, int | float):
            self._neutral[key] = type(present)(neutral)


def copied(tx: Transaction, parts: Sequence[Part]) -> list[Part]:
    """The same parts in copies of their actions."""
    actions: set[Any] = {part.action for part in parts}
    copies = {action: tx.new(action.copy()) for action in actions}
    found = []
    for owner, action, slot in parts:
        slots = dict(zip(compat.slots_in(action), compat.slots_in(copies[action]), strict=True))
        found.append(Part(owner, copies[action], slots[slot]))
    return found


def retime(action: Action, old: Iterable[float], new: Iterable[float]) -> None:
    """Move and scale all keys, so that one range of frames becomes another."""
    (old_start, old_end), (new_start, new_end) = old, new
    scale = (new_end - new_start) / (old_end - old_start)
    for slot in compat.slots_in(action):
        for curve in compat.played_curves(SimpleNamespace(action=action, action_slot=slot)):
            for name in ("co", "handle_left", "handle_right"):
                points = read(curve.keyframe_points, name, 2).astype(float)
                points[:, 0] = new_start + scale * (points[:, 0] - old_start)
                write(curve.keyframe_points, name, points)


def _assign(tx: Transaction, animation: Any, part: Part | None) -> None:
    old, old_slot = animation.action, compat.slot_of(animation)
    tx.on_rollback(lambda: compat.assign_action(animation, old, old_slot and old_slot.identifier))
    slot = part and part.action_slot
    compat.assign_action(animation, part.action if part else None, slot and slot.identifier)


def _neutral_value(part: Part, curve: Any) -> float:
    """A bone's rest pose, 0 for a shape key, and for anything else the value of its first key."""
    path, name = curve.data_path, curve.data_path.rpartition(".")[2]
    if name in AT_REST and path.endswith(f'"].{name}') and bone_in(path):
        return float(AT_REST[name][curve.array_index])
    is_shape_key = part.owner.id_type == "KEY" and name == "value" and not is_custom(path)
    return 0.0 if is_shape_key else float(curve.evaluate(curve.range()[0]))


def _get(owner: Any, path: str) -> Any:
    value = owner.path_resolve(path)
    return value if isinstance(value, str | int | float | set) else list(value)


def _set_all(values: Values) -> None:
    for (owner, path), value in values.items():
        if _get(owner, path) != value:
            set_value(owner, path, value)
