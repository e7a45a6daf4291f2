"""The layers that a library override has from its library.

Blender cannot remove such a constraint. It is switched off, and a local one plays in its place. The
library may then be baked anew, with other slots and mix modes, and the shot still plays as baked.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bpy.types import ID, Object

from ..data.data_paths import joined
from ..data.overrides import as_linked, reference_of
from ..data.references import constraints_of
from ..transaction import Transaction
from . import drivers, object_layers, property_layers
from .copying import copy_values
from .keys import all_played_curves

_SETTINGS = (
    *("subtarget", "mix_mode", "remove_target_shear", "influence"),
    *("space_object", "space_subtarget", "target_space", "owner_space"),
)


def copy_layer(
    tx: Transaction, holder: Any, linked_helper: Object, helper: Object, *, enabled: bool
) -> None:
    """Add a layer that reads `helper`, just after the one that reads the library's helper."""
    stack = holder.constraints
    for place, old in enumerate(stack[:]):
        if _reads(old, linked_helper):
            kind = object_layers.kind_of(old)
            layer = object_layers.new_constraint(tx, holder, helper, kind)
            copy_values(old, layer, _SETTINGS)
            layer.enabled = enabled
            stack.move(stack.find(layer.name), place + 1)
            return


def reading(holders: Iterable[Any], linked_helper: Object) -> list[Any]:
    return [c for holder in holders for c in holder.constraints if _reads(c, linked_helper)]


def has_animated_influence(holders: Iterable[Any]) -> bool:
    """Whether a switched-off layer has, on one object or on some of its pose bones."""
    layers = [c for holder in holders for c in holder.constraints if object_layers.is_superseded(c)]
    if not layers:
        return False
    curves = [*all_played_curves(layers[0].id_data), *drivers.all_on(layers[0].id_data)]
    paths = {layer.path_from_id("influence") for layer in layers}
    return any(curve.data_path in paths and not object_layers.is_gate(curve) for curve in curves)


def switch_off(holders: Iterable[Any], linked_helper: Object) -> bool:
    """On these objects or pose bones. Returns whether any layer was on."""
    layers = [layer for layer in reading(holders, linked_helper) if layer.enabled]
    for layer in layers:
        layer.enabled = False
    return bool(layers)


def switched_off(obj: Object) -> list[Any]:
    """On the object and its bones."""
    if not obj.override_library:
        return []
    return [c for _, c in constraints_of(obj) if object_layers.is_superseded(c)]


def switch_off_drivers(data: Any, linked_helper: Object, players: set[Object]) -> bool:
    """Those of the library's layer, unless they read one of `players`. Says if any was on."""
    channels = property_layers.driven_channels(reference_of(data), linked_helper)
    has_changed = False
    for curve in filter(property_layers.is_layer, drivers.all_on(data)):
        helper = property_layers.helper_of(curve)
        is_on = helper not in players and (helper or not curve.mute)
        if is_on and (property_layers.path_of(curve), curve.array_index) in channels:
            property_layers.aim_library_driver(curve, None)
            has_changed = True
    return has_changed


def driver_paths(root: ID, data_path: str, linked_helper: Object) -> tuple[str, ...]:
    """The paths from an override to the drivers of its library's layer on this number."""
    data, lead, _ = property_layers.locate(root, data_path)
    return tuple(
        joined(lead, f"animation_data.drivers[{place}]")
        for place, curve in enumerate(drivers.all_on(reference_of(data)))
        if property_layers.reads(curve, linked_helper)
    )


def unmute_displaced(root: ID, driver_path: str) -> bool:
    """Blender stores a driver's muting by its place in the list, which the library may change.

    Returns whether another driver had taken this place of a layer's, and its muting with it.
    """
    try:
        curve: Any = root.path_resolve(driver_path)
    except ValueError:
        return False
    linked = reference_of(curve.id_data)
    original = linked and drivers.find(linked, curve.data_path, curve.array_index)
    if not (curve.mute and original) or original.mute or property_layers.is_layer(curve):
        return False
    curve.mute = False
    return True


def _reads(constraint: Any, linked_helper: Object) -> bool:
    return object_layers.is_layer(constraint) and as_linked(constraint.target) == linked_helper
