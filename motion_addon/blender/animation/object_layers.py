"""A layer in Blender: a Copy Transforms constraint that reads a hidden, keyed helper empty."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import bpy
from bpy.types import ID, Object, Scene

from ...core.animation.layers import Layer, Mix
from ...core.errors import MotionError
from ...core.jobs import unpausable
from ..data.objects import collections_beside, collections_by_object, new_object, require_editable
from ..evaluation.dependencies import RETIRED
from ..evaluation.seal import Seal
from ..transaction import Transaction
from . import drivers
from .constraint_order import default_slot, next_slot
from .keys import all_played_curves

LAST = 1e9
"""The order of a layer that comes after every move. A move's order is its start frame."""

# In frames. Layers that overlap by no more than this merely touch.
_OVERLAP_TOLERANCE = 1e-3

# Custom properties of the helper, so that a layer keeps its order even without its effect.
_ORDER = "motion_order"
_KIND = "motion_kind"
_END = "motion_end"
# Whether the layer takes its object elsewhere. Helpers in files of format 1 do not say.
_TRAVELS = "motion_travels"
# JSON: the types of the user's constraints at the last bake, by bone name, or by "" for an object.
_KNOWN = "motion_constraints"

_HIDING_FLAGS = "hide_viewport", "hide_render", "hide_select"

# The settings of an object's layer constraint, besides its mix mode.
_SETTINGS = {
    "subtarget": "",
    "target_space": "WORLD",
    "owner_space": "WORLD",
    "remove_target_shear": False,
}
# The expression of the driver that switches an absolute layer off outside its frames.
_GATE = re.compile(r"[-+().\de]+ <= frame <= [-+().\de]+")


def require_layerable(obj: Object) -> None:
    require_editable(obj)
    body = obj.rigid_body
    if body and body.type == "ACTIVE" and body.enabled and not body.kinematic:
        raise MotionError(
            f'The rigid body simulation moves "{obj.name}" and would override this effect. '
            "Bake it to keyframes first, or put the effect on a child."
        )


def new_helper(
    tx: Transaction, scene: Scene, subject: Object, label: str, data: ID | None = None
) -> Object:
    return new_helpers(tx, scene, [subject], label, data)[0]


def new_helpers(
    tx: Transaction, scene: Scene, subjects: Sequence[Object], label: str, data: ID | None = None
) -> list[Object]:
    # One pass over the scene is quicker than a search for each of many new helpers.
    homes = collections_by_object(scene) if len(subjects) > 1 else {}
    helpers = []
    for subject in subjects:
        home = homes.get(subject) or collections_beside(scene, subject)
        helpers.append(helper := new_object(tx, f"{subject.name} {label}", data, home))
        helper.empty_display_size = 0.1
        helper.rotation_mode = "QUATERNION"
    _hide(helpers)
    return helpers


def _hide(helpers: list[Object]) -> None:
    """Blender goes through the whole scene for each flag that is set, unless it is set in bulk."""
    if len(helpers) > 1:
        holder = bpy.data.collections.new("Motion Scratch")
        for helper in helpers:
            holder.objects.link(helper)
        for flag in _HIDING_FLAGS:
            holder.objects.foreach_set(flag, [True] * len(helpers))
        bpy.data.collections.remove(holder)
    # This one tells Blender of the change.
    for helper in helpers[-1:]:
        for flag in _HIDING_FLAGS:
            setattr(helper, flag, True)


def is_helper(obj: Object) -> bool:
    return obj.get(_ORDER) is not None


def kind_of_helper(helper: Object) -> str:
    return str(helper.get(_KIND, ""))


def is_layer(constraint: Any) -> bool:
    target = constraint.target if constraint.type == "COPY_TRANSFORMS" else None
    return target is not None and _ORDER in target


def is_superseded(constraint: Any) -> bool:
    """Whether it is a library's layer that this file has switched off, as it cannot remove it."""
    if constraint.enabled or constraint.id_data.library or not is_layer(constraint):
        return False
    return bool(constraint.target.library or constraint.target.override_library)


def has_lost_its_helper(constraint: Any) -> bool:
    is_named_as_a_layer = constraint.name.startswith("Motion ")
    return constraint.type == "COPY_TRANSFORMS" and is_named_as_a_layer and not constraint.target


def layers_on(obj: Any) -> list[Any]:
    """An object's or a pose bone's layer constraints, in the order in which they start."""
    layers = [c for c in obj.constraints[:] if is_layer(c) and not is_superseded(c)]
    return sorted(layers, key=order_of) if len(layers) > 1 else layers


def readers_and_helpers() -> list[tuple[Object, Object]]:
    """For each layer on a local object of the file, that object and the layer's helper."""
    objects: list[Any] = bpy.data.objects[:]
    return [
        (obj, constraint.target)
        for obj in objects
        for constraint in obj.constraints[:]
        if is_layer(constraint) and not obj.library
    ]


def order_of(constraint: Any) -> float:
    return float(constraint.target[_ORDER])


def end_of(constraint: Any) -> float:
    return float(constraint.target[_END])


def kind_of(constraint: Any) -> str:
    return str(constraint.target[_KIND])


def moves_on(obj: Object) -> list[Any]:
    return [constraint for constraint in layers_on(obj) if order_of(constraint) < LAST]


def layer_from(obj: Any, helper: Object | None) -> Any:
    return next((c for c in layers_on(obj) if c.target == helper), None)


def overlapping(obj: Object, kind: str, start: float, end: float) -> list[Any]:
    """The layers of one kind whose frames overlap these. Merely touching is no overlap."""
    return [
        constraint
        for constraint in layers_on(obj)
        if kind_of(constraint) == kind
        and min(end, end_of(constraint)) - max(start, order_of(constraint)) > _OVERLAP_TOLERANCE
    ]


def constraints_after(layer: Any) -> list[Any]:
    """All that follows a layer on its object's or bone's stack: the user's, and other layers."""
    holder_path = layer.path_from_id().partition('.constraints["')[0]
    is_on_bone = holder_path.startswith("pose.bones")
    holder = layer.id_data.path_resolve(holder_path) if is_on_bone else layer.id_data
    stack = list(holder.constraints)
    return stack[stack.index(layer) + 1 :]


def user_constraints(obj: Any) -> list[Any]:
    return [c for c in obj.constraints[:] if not (is_layer(c) or has_lost_its_helper(c))]


def user_constraints_after(
    obj: Any, helper: Object | None, order: float, *, travels: bool
) -> list[Any]:
    """Those that follow this helper's layer once it has been baked. It need not exist yet."""
    own = user_constraints(obj)
    return own[_wanted_slot(obj, helper, order, travels=travels) :] if own else []


def is_in_place(obj: Any, layer: Any, *, travels: bool) -> bool:
    """Whether a bake would leave this layer's place on the stack as it is."""
    if len(obj.constraints) == 1:
        return True
    slots = _slots(obj)
    beside = [other for other, slot in slots.items() if slot == slots[layer]]
    return (
        slots[layer] == _wanted_slot(obj, layer.target, order_of(layer), travels=travels)
        and beside == sorted(beside, key=order_of)
        and sum(other.target == layer.target for other in slots) == 1
    )


def is_in_order(obj: Any) -> bool:
    """Whether every layer of an object or a pose bone is in its place."""
    return all(is_in_place(obj, layer, travels=_travels(layer)) for layer in layers_on(obj))


@contextmanager
def muted(constraints: Iterable[Any]) -> Iterator[None]:
    """Switch constraints off for a while, and any keys or drivers that would switch them on."""
    constraints = list(constraints)
    curves = [curve for curve in switching_curves(constraints) if not curve.mute]
    enabled = [constraint for constraint in constraints if constraint.enabled]
    for curve in curves:
        curve.mute = True
    for constraint in enabled:
        constraint.enabled = False
    try:
        with unpausable() if curves or enabled else nullcontext():
            yield
    finally:
        for constraint in enabled:
            constraint.enabled = True
        for curve in curves:
            curve.mute = False


def connect_layer(
    tx: Transaction,
    subject: Object,
    helper: Object,
    layer: Layer,
    kind: str,
    order: float,
    *,
    travels: bool = False,
    fresh: dict[str, Any] | None = None,
) -> None:
    start, end = layer.track.frames[[0, -1]].tolist()
    mark_helper(tx, helper, kind, order, end if layer.end is None else float(layer.end))
    constraint = attach(tx, subject, helper, kind, travels=travels, fresh=fresh)
    for name, value in {"mix_mode": layer.mix.value, **_SETTINGS}.items():
        if getattr(constraint, name) != value:
            tx.set(constraint, name, value)
    if layer.mix is Mix.REPLACE:
        # An absolute layer has no neutral value, so it is switched off outside its frames.
        window = f"{drivers.number(start)} <= frame <= {drivers.number(end)}"
        _drive_influence(tx, subject, constraint, window)
    elif _gate_of(subject, constraint):
        _drive_influence(tx, subject, constraint, None)


def seal_layer(seal: Seal, subject: Object, layer: Any) -> None:
    """All that `connect_layer` writes. Muting and the influence are the user's, but for a gate."""
    seal.values(layer, "mix_mode", *_SETTINGS)
    seal.add([layer.target.get(name) for name in (_ORDER, _KIND, _END)])
    if gate := _gate_of(subject, layer):
        seal.add(gate.driver.expression, gate.mute)


def mark_helper(tx: Transaction, helper: Object, kind: str, order: float, end: float) -> None:
    for name, value in ((_ORDER, order), (_KIND, kind), (_END, end)):
        if helper.get(name) != value:
            tx.set_custom(helper, name, value)


def attach(
    tx: Transaction,
    subject: Any,
    helper: Object,
    kind: str,
    *,
    travels: bool = False,
    fresh: dict[str, Any] | None = None,
) -> Any:
    """Find or add the constraint through which an object or a pose bone copies the helper."""
    slot = _wanted_slot(subject, helper, float(helper[_ORDER]), travels=travels)
    constraint, *copies = [c for c in layers_on(subject) if c.target == helper] or [
        new_constraint(tx, subject, helper, kind, fresh)
    ]
    for copy in copies:
        _retire_constraint(tx, subject, copy)
    if len(subject.constraints) > 1:
        _move_to_slot(tx, subject, constraint, slot)
    if travels:
        tx.set_custom(helper, _TRAVELS, True)
    _remember_constraints(tx, subject, helper)
    return constraint


def remove_layer(subject: Object, helper: Object) -> None:
    while constraint := layer_from(subject, helper):
        _remove_constraint(subject, constraint)


def remove_remains(subject: Object, kind: str) -> None:
    """Remove what a deleted helper, or Clear Constraints, has left of a layer of this kind."""
    for constraint in _helperless(subject, kind):
        _remove_constraint(subject, constraint)
    paths = {constraint.path_from_id("influence") for constraint in subject.constraints}
    for curve in drivers.all_on(subject):
        is_orphan = curve.data_path.startswith("constraints[") and curve.data_path not in paths
        if is_orphan and _GATE.fullmatch(curve.driver.expression):
            drivers.remove(subject, curve)


def retire(tx: Transaction, subject: Object, helper: Object) -> None:
    """Disconnect a layer now, so that later bakes ignore it, and delete it on commit."""
    while constraint := layer_from(subject, helper):
        _retire_constraint(tx, subject, constraint)


def _retire_constraint(tx: Transaction, subject: Any, constraint: Any) -> None:
    tx.set(constraint, "target", None)
    tx.set(constraint, "name", RETIRED)
    tx.on_commit(functools.partial(_remove_constraint, subject, constraint))


def _remove_constraint(subject: Any, constraint: Any) -> None:
    drivers.undrive(subject.id_data, constraint.path_from_id("influence"))
    subject.constraints.remove(constraint)


def _travels(layer: Any) -> bool:
    return bool(layer.target.get(_TRAVELS))


def _name_for(kind: str) -> str:
    return f"Motion {kind.title()}"


def _helperless(subject: Any, kind: str) -> list[Any]:
    name = _name_for(kind)
    return [c for c in subject.constraints if c.name.startswith(name) and has_lost_its_helper(c)]


def new_constraint(
    tx: Transaction, subject: Any, helper: Object, kind: str, fresh: dict[str, Any] | None = None
) -> Any:
    """One whose helper was deleted is used again, with any keys on its influence.

    `fresh` remembers, by name, those that one bake has made. Copying one saves naming the next,
    for which Blender would search all the data of the file.
    """
    for constraint in _helperless(subject, kind):
        tx.set(constraint, "target", helper)
        return constraint
    # An override finds its constraints by name, and the library may come to use the plain one.
    name = _name_for(kind) + " (Local)" * bool(subject.id_data.override_library)
    fresh = {} if fresh is None else fresh
    stack = subject.constraints
    constraint = stack.copy(fresh[name]) if name in fresh else stack.new("COPY_TRANSFORMS")
    tx.on_rollback(lambda: subject.constraints.remove(constraint))
    if name not in fresh:
        constraint.name = name
    if constraint.name == name:
        fresh.setdefault(name, constraint)
    constraint.target = helper
    constraint.show_expanded = False
    return constraint


def switching_curves(constraints: Sequence[Any]) -> Iterator[Any]:
    by_object: dict[Object, list[Any]] = {}
    for constraint in constraints:
        if constraint.id_data.animation_data:
            by_object.setdefault(constraint.id_data, []).append(constraint)
    for obj, own in by_object.items():
        curves = [*all_played_curves(obj), *drivers.all_on(obj)]
        if switches := [c for c in curves if c.data_path.endswith(("].enabled", "].mute"))]:
            paths = {constraint.path_from_id() for constraint in own}
            yield from (c for c in switches if c.data_path.rpartition(".")[0] in paths)


def _gate_of(subject: Object, layer: Any) -> Any:
    if not subject.animation_data:
        return None
    curve = drivers.find(subject, layer.path_from_id("influence"))
    return curve if curve and is_gate(curve) else None


def is_gate(curve: Any) -> bool:
    return bool(curve.driver and _GATE.fullmatch(curve.driver.expression))


def _drive_influence(
    tx: Transaction, subject: Object, constraint: Any, expression: str | None
) -> None:
    path = constraint.path_from_id("influence")

    def set_driver(text: str | None) -> None:
        drivers.undrive(subject, path)
        constraint.influence = 1.0
        if text:
            drivers.drive(subject, path, -1, text)

    old = drivers.find(subject, path)
    old_expression = old.driver.expression if old else None
    tx.on_rollback(lambda: set_driver(old_expression))
    set_driver(expression)


def _slots(obj: Any) -> dict[Any, int]:
    """The layers in the stack's order, each with the number of the user's constraints before it."""
    slots, count = {}, 0
    for constraint in obj.constraints:
        if is_layer(constraint):
            slots[constraint] = count
        elif not has_lost_its_helper(constraint):
            count += 1
    return slots


def _wanted_slot(obj: Any, helper: Object | None, order: float, *, travels: bool) -> int:
    types = [constraint.type for constraint in user_constraints(obj)]
    if not types:
        return 0
    slots = _slots(obj)
    layer = next((layer for layer in slots if layer.target == helper), None)
    if helper and layer and _travels(layer) == travels:
        known = _known_types(helper).get(_holder_name(obj), [])
        return next_slot(types, slots[layer], known, travels=travels)
    slot = default_slot(types, travels=travels)
    if not travels:
        return slot
    # It joins the object's other moves, wherever the user has put those.
    others = {other: at for other, at in slots.items() if _travels(other)}
    earlier = [at for other, at in others.items() if order_of(other) <= order]
    return max(earlier) if earlier else min(others.values(), default=slot)


def _move_to_slot(tx: Transaction, obj: Any, layer: Any, slot: int) -> None:
    """The layers that share a slot apply in the order in which they start."""
    slots = _slots(obj) | {layer: slot}
    places = {other: (at, False, order_of(other)) for other, at in slots.items()}
    places |= {own: (index, True, 0.0) for index, own in enumerate(user_constraints(obj))}
    stack = obj.constraints
    for index, constraint in enumerate(sorted(places, key=places.__getitem__)):
        if stack[index] != constraint:
            source = list(stack).index(constraint)
            stack.move(source, index)
            tx.on_rollback(functools.partial(stack.move, index, source))


def _holder_name(obj: Any) -> str:
    return "" if isinstance(obj, Object) else str(obj.name)


def _known_types(helper: Object) -> dict[str, list[str]]:
    text = helper.get(_KNOWN)
    return dict(json.loads(text)) if text else {}


def _remember_constraints(tx: Transaction, obj: Any, helper: Object) -> None:
    known, name = _known_types(helper), _holder_name(obj)
    types = [constraint.type for constraint in user_constraints(obj)]
    if types != known.get(name, []):
        tx.set_custom(helper, _KNOWN, json.dumps(known | {name: types}))
