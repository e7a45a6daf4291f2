"""What differs between Blender 4.2 and 5.x. No other module knows versions."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator
from typing import Any

import bpy
from bpy.types import Action, FCurve

HAS_SLOTS = "slots" in bpy.types.Action.bl_rna.properties
MUTES_GROUPS_OUTSIDE_NLA = not HAS_SLOTS
"""Whether muting a group of curves has an effect in an action that plays alone."""
VERSION = bpy.app.version_string.replace(" ", "-")

SET_ON_UPGRADE: dict[str, dict[str, object]] = {
    "BevelModifier": {"edge_weight": "bevel_weight_edge", "vertex_weight": "bevel_weight_vert"},
    "FModifierNoise": {"use_legacy_noise": True},
}
"""By type, the values that newer properties get in an older file, where not their defaults."""
# By type and property, values and how an older version spells them.
_FORMER_VALUES: dict[tuple[str, str], dict[Any, Any]] = {
    ("BooleanModifier", "solver"): {"FLOAT": "FAST"},
    ("SoftBodySettings", "fuzzy"): {1: 0},
    ("MeshCacheModifier", "flip_axis"): {
        flips: tuple(axis for axis, is_flipped in zip("XYZ", flips, strict=True) if is_flipped)
        for flips in itertools.product((False, True), repeat=3)
    },
}
NEWER_ATTRIBUTES = ("uv_seam", "freestyle_", "skin_modifier_", "custom_normal")
"""The starts of the names of mesh data that older versions do not list as attributes."""


def slot_of(user: Any) -> Any:
    """The slot that animation data, an NLA strip or an Action constraint plays."""
    return getattr(user, "action_slot", None)


def slots_in(action: Action) -> list[Any]:
    """Where actions have no slots, None stands for the only one."""
    return list(getattr(action, "slots", [None]))


def played_curves(user: Any) -> list[FCurve]:
    """The curves that animation data, an NLA strip or an Action constraint plays."""
    action = user.action if user else None
    if action is None:
        return []
    if not HAS_SLOTS:
        return list(action.fcurves)
    slot = user.action_slot
    if not slot:
        return []
    # A slice is quicker than Blender's own iterator.
    bags = [strip.channelbag(slot) for layer in action.layers[:] for strip in layer.strips[:]]
    return [curve for bag in bags if bag for curve in bag.fcurves[:]]


def assign_action(animation: Any, action: Action | None, slot_identifier: str | None) -> None:
    animation.action = action
    if HAS_SLOTS and action:
        slots = [slot for slot in action.slots if slot.identifier == slot_identifier]
        animation.action_slot = slots[0] if slots else None


def editable_channels(animation: Any) -> Any:
    """The struct that has the active action's `fcurves` and `groups`, created if missing.

    That is a channelbag where actions have slots, and the action itself before that.
    """
    action, owner = animation.action, animation.id_data
    if not HAS_SLOTS:
        action.id_root = owner.id_type
        return action
    if animation.action_slot is None:
        animation.action_slot = action.slots.new(owner.id_type, owner.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(animation.action_slot, ensure=True)


def remove_curve(user: Any, curve: FCurve) -> None:
    """Remove one of the curves that animation data or an NLA strip plays."""
    action = user.action
    storage = action.layers[0].strips[0].channelbag(user.action_slot) if HAS_SLOTS else action
    storage.fcurves.remove(curve)


def detach_context() -> None:
    """Call this before anything sets a property of `bpy.context.window`.

    Before 4.5, reading `bpy.context.layer_collection` makes the scene the owner of the context and
    of its window, even once an undo or a load has freed that scene. Setting a property tags its
    owner, which then corrupts memory. A reading without a scene leaves the context with no owner.
    """
    context: Any = bpy.context
    if bpy.app.version < (4, 5):
        with context.temp_override(scene=None, view_layer=context.view_layer):
            _ = context.layer_collection


def drop_exported_actions(gathered: Any, unwanted: Container[Action | None]) -> None:
    """Take actions out of those that the glTF exporter hands to its `gather_actions_hook`."""
    if not HAS_SLOTS:
        gathered.blender_actions = [a for a in gathered.blender_actions if a not in unwanted]
        return
    for key, entry in list(gathered.actions.items()):
        if (entry[0] if isinstance(entry, list) else entry).action in unwanted:
            del gathered.actions[key]


def node_modifier_inputs(modifier: Any) -> Iterator[tuple[Any, str]]:
    """Each input of a Geometry Nodes modifier, as a struct and the path to it from there."""
    if not hasattr(modifier, "properties"):
        yield from ((modifier, f'["{key}"]') for key in sorted(modifier.keys()))
        return
    inputs = modifier.properties.inputs if modifier.node_group else None
    for socket in inputs.bl_rna.properties if inputs else ():
        value = getattr(inputs, socket.identifier)
        if hasattr(value, "value"):
            yield value, "value"


def node_modifier_input(modifier: Any, identifier: str) -> tuple[Any, str]:
    """The value of a Geometry Nodes input, as a struct and the path to it from there."""
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier, modifier), "value"
    return modifier, f'["{identifier}"]'


def node_modifier_attribute(modifier: Any, socket: Any) -> str | None:
    """The attribute that a socket of the modifier's group reads or writes, if it uses one."""
    identifier, is_output = socket.identifier, socket.in_out == "OUTPUT"
    if hasattr(modifier, "properties"):
        sockets = modifier.properties.outputs if is_output else modifier.properties.inputs
        entry = getattr(sockets, identifier, None)
        name = getattr(entry, "attribute_name", "")
        uses_attribute = getattr(entry, "type", "") == "ATTRIBUTE"
    else:
        name = modifier.get(f"{identifier}_attribute_name", "")
        uses_attribute = modifier.get(f"{identifier}_use_attribute")
    return name if uses_attribute or (is_output and name) else None


def set_node_input(modifier: Any, identifier: str, value: object) -> None:
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, identifier).value = value
    elif isinstance(value, list):
        modifier[identifier][:] = value
    else:
        modifier[identifier] = value


def node_input_path(modifier: Any, identifier: str) -> str:
    """The data path of a Geometry Nodes input, starting from the modifier's object."""
    if hasattr(modifier, "properties"):
        return f"{modifier.path_from_id()}.properties.inputs.{identifier}.value"
    return f'{modifier.path_from_id()}["{identifier}"]'


def shader_nodes(material_or_world: Any) -> Any:
    """The node tree. `use_nodes` is set only if there is none, since 5.0 deprecates it."""
    if material_or_world.node_tree is None:
        material_or_world.use_nodes = True
    return material_or_world.node_tree


def is_from_a_later_blender() -> bool:
    """Whether the open file was saved by a later Blender than the running one."""
    data: Any = bpy.data
    return bool(data.version[:2] > bpy.app.version_file[:2])


def portable_values(type_name: str, name: str, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Values of one property, as every version would spell them."""
    former = _FORMER_VALUES.get((type_name, name))
    return tuple(former.get(value, value) for value in values) if former else values
