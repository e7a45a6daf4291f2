"""Drivers with simple expressions, which Blender runs with scripts off."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

from bpy.types import ID, FCurve, Object

from ..transaction import Transaction

_MAX_EXPRESSION_LENGTH = 255


@dataclass(frozen=True)
class Property:
    """A driver variable that reads a property by its data path.

    The path must not name a property that the extension registers, since that vanishes with it.
    """

    owner: ID
    path: str


@dataclass(frozen=True)
class WorldPosition:
    """A driver variable that reads one world-space coordinate of an object or a bone."""

    obj: Object
    bone: str
    axis: int


def number(value: float) -> str:
    """A constant for an expression, as exact as float32 and safe after any operator."""
    return f"({value:.9g})" if value < 0 else f"{abs(value):.9g}"


def drive(
    owner: Any, path: str, index: int, expression: str, /, **variables: Property | WorldPosition
) -> FCurve:
    """Add a driver to an ID. An `index` of -1 means that the property is not an array."""
    curve: Any = owner.driver_add(path, index)
    # New drivers come with keys or a modifier that would remap the value.
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    for name, source in variables.items():
        variable = curve.driver.variables.new()
        variable.name = name
        if isinstance(source, Property):
            target = variable.targets[0]
            target.id_type = source.owner.id_type
            target.id = source.owner
            target.data_path = source.path
        else:
            variable.type = "TRANSFORMS"
            target = variable.targets[0]
            target.id, target.bone_target = source.obj, source.bone
            target.transform_type = f"LOC_{'XYZ'[source.axis]}"
            target.transform_space = "WORLD_SPACE"
    set_expression(curve, expression)
    result: FCurve = curve
    return result


def set_expression(curve: Any, expression: str) -> None:
    # Blender would cut a longer one silently, and what is left can still be valid.
    if len(expression) > _MAX_EXPRESSION_LENGTH:
        raise ValueError(f"Driver expression is too long: {expression}")
    curve.driver.expression = expression


def all_on(owner: Any) -> list[Any]:
    animation = getattr(owner, "animation_data", None)
    return list(animation.drivers) if animation else []


def find(owner: Any, path: str, index: int = 0) -> Any:
    animation = owner.animation_data
    return animation.drivers.find(path, index=index) if animation else None


def park(tx: Transaction, owner: Any, curve: Any) -> str:
    """Switch off a driver whose property is now keyed. Return the custom property that keeps it.

    Muting is not enough. From 4.5 on Blender writes each driven value back to itself, muted or
    not, while another thread may be playing the keys, which then lag by a frame.
    """
    last = curve.data_path.removesuffix(".").rpartition(".")[2]
    base_name = f"Old driver of {last if last.isidentifier() else 'property'} {curve.array_index}"
    name = base_name
    suffixes = itertools.count(2)
    while name in owner:
        name = f"{base_name} ({next(suffixes)})"
    tx.set_custom(owner, name, 0.0)
    tx.set(curve, "mute", True)
    tx.set(curve, "array_index", 0)
    tx.set(curve, "data_path", f'["{name}"]')
    return name


def wait_for_others(curve: FCurve) -> None:
    """Keep a custom property's driver from losing its result to another thread.

    Where data has other drivers too, Blender first writes the old value back to each driven
    property. Drivers on a path that ends like a custom property's do not wait for that. With a dot
    at its end, the same path does wait.
    """
    curve.data_path += "."


def undrive(owner: Any, path: str) -> None:
    if curve := find(owner, path):
        remove(owner, curve)


def remove(owner: Any, curve: FCurve) -> None:
    """Remove a driver, and the animation data too if nothing else is in it."""
    animation = owner.animation_data
    animation.drivers.remove(curve)
    if not (animation.drivers or animation.action or animation.nla_tracks):
        owner.animation_data_clear()
    owner.update_tag()
