"""A layer in Blender: a Copy Transforms constraint that reads a hidden, keyed helper empty."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from bpy.types import Object, Scene

from ..core.errors import MotionError
from ..core.layers import LOCATION, ROTATION, SCALE, Layer, Mix
from . import drivers
from .keys import channels, replace_curves
from .objects import collections_beside, new_empty, require_editable
from .transaction import Transaction

LAST = 1e9
"""The order of a layer that comes after every move. A move's order is its start frame."""

# Plain properties of the helper, so that a layer keeps its place even apart from its effect.
_ORDER, _KIND, _END = "motion_order", "motion_kind", "motion_end"


def require_layerable(obj: Object) -> None:
    require_editable(obj)
    body = obj.rigid_body
    if body and body.type == "ACTIVE" and body.enabled and not body.kinematic:
        raise MotionError(
            f'The rigid body simulation moves "{obj.name}" and would override this effect. '
            "Bake it to keyframes first, or put the effect on a child."
        )


def new_helper(tx: Transaction, scene: Scene, subject: Object, label: str) -> Object:
    name = f"{subject.name} {label}"
    helper = new_empty(tx, name, collections_beside(scene, subject), "PLAIN_AXES", 0.1)
    helper.rotation_mode = "QUATERNION"
    helper.hide_viewport = helper.hide_render = helper.hide_select = True
    return helper


def layers_on(obj: Object) -> list[Any]:
    """The object's layer constraints, in the order in which they should apply."""
    constraints: list[Any] = [c for c in obj.constraints if c.type == "COPY_TRANSFORMS"]
    return sorted((c for c in constraints if c.target and _ORDER in c.target), key=order_of)


def order_of(constraint: Any) -> float:
    return float(constraint.target[_ORDER])


def layer_from(obj: Object, helper: Object | None) -> Any:
    return next((c for c in layers_on(obj) if c.target == helper), None)


def overlapping(obj: Object, kind: str, start: float, end: float) -> list[Any]:
    """The layers of one kind whose frames overlap these. Merely touching is no overlap."""
    return [
        constraint
        for constraint in layers_on(obj)
        if constraint.target[_KIND] == kind
        and min(end, constraint.target[_END]) - max(start, order_of(constraint)) > 1e-3
    ]


def is_in_order(obj: Object) -> bool:
    layers = layers_on(obj)
    return list(obj.constraints)[len(obj.constraints) - len(layers) :] == layers


@contextmanager
def muted(constraints: Iterable[Any]) -> Iterator[None]:
    enabled = [constraint for constraint in constraints if constraint.enabled]
    for constraint in enabled:
        constraint.enabled = False
    try:
        yield
    finally:
        for constraint in enabled:
            constraint.enabled = True


def write_layer(
    tx: Transaction, subject: Object, helper: Object, layer: Layer, kind: str, order: float
) -> None:
    start, end = layer.track.frames[[0, -1]].tolist()
    paths = {"location": LOCATION, "rotation_quaternion": ROTATION, "scale": SCALE}
    keyed = [c for path, columns in paths.items() for c in channels(path, layer.track, columns)]
    replace_curves(tx, helper, paths.__contains__, keyed)
    for name, value in ((_ORDER, order), (_KIND, kind), (_END, end)):
        _set_custom(tx, helper, name, value)
    constraint = layer_from(subject, helper) or _new_constraint(tx, subject, helper, kind)
    was_absolute = constraint.mix_mode == Mix.REPLACE.value
    tx.set(constraint, "mix_mode", layer.mix.value)
    _sort(tx, subject)
    if layer.mix is Mix.REPLACE:
        # An absolute layer has no neutral value, so it is switched off outside its frames.
        window = f"{drivers.number(start)} <= frame <= {drivers.number(end)}"
        _gate(tx, subject, constraint, window)
    elif was_absolute:
        _gate(tx, subject, constraint, None)


def remove_layer(subject: Object, helper: Object) -> None:
    while constraint := layer_from(subject, helper):
        drivers.undrive(subject, constraint.path_from_id("influence"))
        subject.constraints.remove(constraint)


def _new_constraint(tx: Transaction, subject: Object, helper: Object, kind: str) -> Any:
    constraint: Any = subject.constraints.new("COPY_TRANSFORMS")
    tx.on_rollback(lambda: subject.constraints.remove(constraint))
    constraint.name, constraint.target = f"Motion {kind.title()}", helper
    constraint.show_expanded = False
    return constraint


def _gate(tx: Transaction, subject: Object, constraint: Any, expression: str | None) -> None:
    path = constraint.path_from_id("influence")

    def put(text: str | None) -> None:
        drivers.undrive(subject, path)
        constraint.influence = 1.0
        if text:
            drivers.drive(subject, path, -1, text)

    old = drivers.find(subject, path)
    old_expression = old.driver.expression if old else None
    tx.on_rollback(lambda: put(old_expression))
    put(expression)


def _set_custom(tx: Transaction, obj: Object, name: str, value: float | str) -> None:
    if (old := obj.get(name)) is not None:
        tx.on_rollback(lambda: obj.__setitem__(name, old))
    obj[name] = value


def _sort(tx: Transaction, obj: Object) -> None:
    if is_in_order(obj):
        return
    stack = obj.constraints
    for constraint in layers_on(obj):
        source, last = list(stack).index(constraint), len(stack) - 1
        stack.move(source, last)
        tx.on_rollback(functools.partial(stack.move, last, source))
