"""Copy what a user has set on an edit bone or a pose bone, as plain values that outlive it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import bpy

# A bone's name and its place in the rig are not settings.
_NOT_SETTINGS = {
    *("name", "parent", "use_connect", "head", "tail", "roll", "length"),
    *("matrix", "matrix_basis", "select", "select_head", "select_tail", "active"),
}
_POSE_CHANNELS = {"location", "scale"}
_NESTED = {"color", "custom"}


class _BoneName(NamedTuple):
    """Stands for a pointer to another bone of the same rig."""

    name: str


class CustomProperty(NamedTuple):
    value: Any
    ui: dict[str, Any] | None


class ConstraintCopy(NamedTuple):
    name: str
    type: str
    values: dict[str, Any]
    targets: list[dict[str, Any]]
    """Only an Armature constraint has these."""


@dataclass(frozen=True)
class BoneSettings:
    values: dict[str, Any]
    custom: dict[str, CustomProperty] = field(default_factory=dict)
    collections: tuple[str, ...] = ()
    constraints: tuple[ConstraintCopy, ...] = ()

    def appearance(self) -> BoneSettings:
        """What a bone inherits when it is split off from this one."""
        values = {name: value for name, value in self.values.items() if name not in _POSE_CHANNELS}
        return BoneSettings(values, collections=self.collections)

    def merged(self, other: BoneSettings) -> BoneSettings:
        """With all of the other's that does not conflict."""
        values = dict(self.values)
        if values["color"]["palette"] == "DEFAULT":
            values["color"] = other.values["color"]
        constraints = [c for c in other.constraints if c not in self.constraints]
        return replace(
            self,
            values=values,
            custom=other.custom | self.custom,
            collections=tuple(dict.fromkeys(self.collections + other.collections)),
            constraints=(*self.constraints, *constraints),
        )

    def conflicts(self, other: BoneSettings) -> list[str]:
        """The other's custom properties whose values `merged` loses."""
        shared = sorted(self.custom.keys() & other.custom.keys())
        return [name for name in shared if self.custom[name].value != other.custom[name].value]


def read_settings(bone: Any) -> BoneSettings:
    constraints = [
        ConstraintCopy(c.name, c.type, _values(c), [_values(t) for t in getattr(c, "targets", ())])
        for c in getattr(bone, "constraints", ())
    ]
    return BoneSettings(
        _values(bone),
        custom_properties(bone),
        tuple(collection.name for collection in getattr(bone, "collections", ())),
        tuple(constraints),
    )


def write_settings(bone: Any, settings: BoneSettings, siblings: Any) -> None:
    """Replace the bone's settings. `siblings` are all the edit bones or pose bones of its rig."""
    _assign(bone, settings.values, siblings)
    for name in list(bone.keys()):
        del bone[name]
    set_custom_properties(bone, settings.custom)
    if isinstance(bone, bpy.types.EditBone):
        armature: Any = bone.id_data
        for collection in list(bone.collections):
            collection.unassign(bone)
        for name in settings.collections:
            armature.collections_all[name].assign(bone)
        return
    for constraint in list(bone.constraints):
        bone.constraints.remove(constraint)
    for copy in settings.constraints:
        constraint = bone.constraints.new(copy.type)
        constraint.name = copy.name
        _assign(constraint, copy.values, siblings)
        for values in copy.targets:
            _assign(constraint.targets.new(), values, siblings)


def custom_properties(owner: Any) -> dict[str, CustomProperty]:
    found = {}
    for name, value in owner.items():
        ui = None
        # Groups, and lists of groups, have no UI data.
        with suppress(TypeError):
            ui = owner.id_properties_ui(name).as_dict()
        found[name] = CustomProperty(_plain(value), ui)
    return found


def set_custom_properties(owner: Any, properties: dict[str, CustomProperty]) -> None:
    for name, (value, ui) in properties.items():
        owner[name] = value
        if ui:
            with suppress(TypeError):
                owner.id_properties_ui(name).update(**ui)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return value.to_list() if hasattr(value, "to_list") else value


def _values(struct: Any) -> dict[str, Any]:
    """In the order in which to set them: pointers and modes decide what the rest may be."""
    properties = sorted(
        struct.bl_rna.properties,
        key=lambda prop: (prop.type != "POINTER", prop.type != "ENUM"),
    )
    values: dict[str, Any] = {}
    for prop in properties:
        name = prop.identifier
        if name in _NESTED and prop.type == "POINTER":
            values[name] = _values(getattr(struct, name))
        elif not (prop.is_readonly or prop.is_runtime or name in _NOT_SETTINGS):
            values[name] = _detached(getattr(struct, name), getattr(prop, "is_array", False))
    return values


def _detached(value: Any, is_array: bool) -> Any:
    if isinstance(value, bpy.types.EditBone | bpy.types.PoseBone):
        return _BoneName(value.name)
    if is_array:
        return value.copy() if hasattr(value, "copy") else value[:]
    return value


def _assign(struct: Any, values: dict[str, Any], siblings: Any) -> None:
    for name, stored in values.items():
        if isinstance(stored, dict):
            _assign(getattr(struct, name), stored, siblings)
            continue
        value = siblings.get(stored.name) if isinstance(stored, _BoneName) else stored
        current = getattr(struct, name)
        if (current[:] if isinstance(value, tuple) else current) != value:
            # Blender refuses a choice that does not apply to the present target.
            with suppress(TypeError, AttributeError):
                setattr(struct, name, value)
