"""A layer in Blender: a Copy Transforms constraint that reads a hidden, keyed helper empty."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import ID, Collection, Object, Scene

from ...core.animation.layers import LOCATION, NO_OFFSET, ROTATION, SCALE, Layer, Mix
from ...core.errors import MotionError
from ..data.objects import collections_beside, new_object, require_editable
from ..evaluation.dependencies import RETIRED
from ..transaction import Transaction
from . import drivers
from .keys import TRANSFORM_COLUMNS, Channel, replace_curves

LAST = 1e9
"""The order of a layer that comes after every move. A move's order is its start frame."""

_TRANSFORM_PATHS = {column.path for column in TRANSFORM_COLUMNS}
# In frames. Layers that overlap by no more than this merely touch.
_OVERLAP_TOLERANCE = 1e-3

# Custom properties of the helper, so that a layer keeps its order even without its effect.
_ORDER = "motion_order"
_KIND = "motion_kind"
_END = "motion_end"


def require_layerable(obj: Object) -> None:
    require_editable(obj)
    body = obj.rigid_body
    if body and body.type == "ACTIVE" and body.enabled and not body.kinematic:
        raise MotionError(
            f'The rigid body simulation moves "{obj.name}" and would override this effect. '
            "Bake it to keyframes first, or put the effect on a child."
        )


def new_helper(
    tx: Transaction,
    scene: Scene,
    subject: Object,
    label: str,
    data: ID | None = None,
    home: Sequence[Collection] = (),
) -> Object:
    helper = new_object(
        tx, f"{subject.name} {label}", data, home or collections_beside(scene, subject)
    )
    helper.empty_display_size = 0.1
    helper.rotation_mode = "QUATERNION"
    helper.hide_viewport = helper.hide_render = helper.hide_select = True
    return helper


def is_helper(obj: Object) -> bool:
    return obj.get(_ORDER) is not None


def kind_of_helper(helper: Object) -> str:
    return str(helper.get(_KIND, ""))


def has_lost_its_helper(constraint: Any) -> bool:
    is_named_as_a_layer = constraint.name.startswith("Motion ")
    return constraint.type == "COPY_TRANSFORMS" and is_named_as_a_layer and not constraint.target


def layers_on(obj: Any) -> list[Any]:
    """An object's or a pose bone's layer constraints, in the order in which they should apply."""
    constraints: list[Any] = [c for c in obj.constraints if c.type == "COPY_TRANSFORMS"]
    return sorted((c for c in constraints if c.target and _ORDER in c.target), key=order_of)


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


def is_in_order(obj: Any) -> bool:
    """Whether the layers are the last constraints on the stack, sorted by their order."""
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


def key_helper(tx: Transaction, helper: Object, layer: Layer) -> None:
    track, repeats = layer.track, layer.repeats
    # A channel that stays neutral needs no curve.
    differs = (track.controls != NO_OFFSET).any(axis=(0, 1)) | (track.last != NO_OFFSET)
    columns = np.flatnonzero(differs | repeats).tolist()
    needed = []
    for column, keys in zip(columns, track.keys_of(columns, keep_ends=repeats), strict=True):
        path, index, cycle = TRANSFORM_COLUMNS[column]
        if len(keys.points) > 1 or keys.points[0, 1] != NO_OFFSET[column]:
            needed.append(Channel(path, index, keys, cycle=cycle if repeats else None))
    if helper.animation_data:
        tx.set(helper, "location", NO_OFFSET[LOCATION])
        tx.set(helper, "rotation_quaternion", NO_OFFSET[ROTATION])
        tx.set(helper, "scale", NO_OFFSET[SCALE])
    replace_curves(tx, helper, _TRANSFORM_PATHS.__contains__, needed)


def connect_layer(
    tx: Transaction, subject: Object, helper: Object, layer: Layer, kind: str, order: float
) -> None:
    start, end = layer.track.frames[[0, -1]].tolist()
    mark_helper(tx, helper, kind, order, end if layer.end is None else float(layer.end))
    constraint = attach(tx, subject, helper, kind)
    was_absolute = constraint.mix_mode == Mix.REPLACE.value
    tx.set(constraint, "mix_mode", layer.mix.value)
    if layer.mix is Mix.REPLACE:
        # An absolute layer has no neutral value, so it is switched off outside its frames.
        window = f"{drivers.number(start)} <= frame <= {drivers.number(end)}"
        _drive_influence(tx, subject, constraint, window)
    elif was_absolute:
        _drive_influence(tx, subject, constraint, None)


def mark_helper(tx: Transaction, helper: Object, kind: str, order: float, end: float) -> None:
    for name, value in ((_ORDER, order), (_KIND, kind), (_END, end)):
        tx.set_custom(helper, name, value)


def attach(tx: Transaction, subject: Any, helper: Object, kind: str) -> Any:
    """Find or add the constraint through which an object or a pose bone copies the helper."""
    constraint = layer_from(subject, helper) or _new_constraint(tx, subject, helper, kind)
    _sort(tx, subject)
    return constraint


def remove_layer(subject: Object, helper: Object) -> None:
    while constraint := layer_from(subject, helper):
        drivers.undrive(subject, constraint.path_from_id("influence"))
        subject.constraints.remove(constraint)


def retire(tx: Transaction, subject: Object, helper: Object) -> None:
    """Disconnect a layer now, so that later bakes ignore it, and delete it on commit."""
    while constraint := layer_from(subject, helper):
        tx.set(constraint, "target", None)
        tx.set(constraint, "name", RETIRED)
        tx.on_commit(functools.partial(subject.constraints.remove, constraint))


def _new_constraint(tx: Transaction, subject: Any, helper: Object, kind: str) -> Any:
    constraint: Any = subject.constraints.new("COPY_TRANSFORMS")
    tx.on_rollback(lambda: subject.constraints.remove(constraint))
    constraint.name = f"Motion {kind.title()}"
    constraint.target = helper
    constraint.show_expanded = False
    return constraint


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


def _sort(tx: Transaction, obj: Any) -> None:
    if is_in_order(obj):
        return
    stack = obj.constraints
    for constraint in layers_on(obj):
        source, last = list(stack).index(constraint), len(stack) - 1
        stack.move(source, last)
        tx.on_rollback(functools.partial(stack.move, last, source))
