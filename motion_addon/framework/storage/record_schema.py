"""The property groups that store an effect in a .blend file, and their types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import ID, Object
from mathutils import Vector

from ...blender.data.bones import bone_signature
from ..base import AnyKind

ATTRIBUTE = "motion_effect"
_SEE_LABEL = "What the effect reads. The label beside it tells more"

KINDS: dict[str, AnyKind] = {}
"""The registered kinds, by name."""

edit_listeners: list[Callable[[Object], None]] = []
"""Called with the host when a stored setting changes."""

_classes: list[Any] = []

Entry = TypeVar("Entry", covariant=True)


class Entries(Protocol[Entry]):
    """A collection property."""

    def __iter__(self) -> Iterator[Entry]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Entry: ...
    def add(self) -> Entry: ...
    def remove(self, index: int) -> None: ...
    def clear(self) -> None: ...


class InputEntry(Protocol):
    """One object, bone, position or other datablock that an effect reads."""

    setting: str
    is_position: bool
    position: Vector
    object: Object | None
    data: ID | None
    """Set instead of `object` for what is no object, such as a material."""
    bone: str
    bone_mark: str
    """The bone's place in its rig, by which it is found after a rename."""
    last_name: str
    """The object's name when it was last saved, for the message if it is deleted."""


class PartEntry(Protocol):
    """A stored `Part`."""

    role: str
    data: Any
    """An object or a collection, or None once it has been deleted."""
    subject: Object | None


class Record(Protocol):
    """`Object.motion_effect`. It also has a group of plain settings for each kind."""

    version: int
    kind: str
    id: str
    fingerprint: str
    seal: str
    scene: str
    state: str
    """JSON."""
    remarks: str
    """JSON."""
    auto_update: bool
    inputs: Entries[InputEntry]
    parts: Entries[PartEntry]
    origin: str
    """JSON, if the effect comes from a library."""
    origin_inputs: Entries[InputEntry]
    id_data: Object
    """The host."""


def _edited(group: Any, _context: object) -> None:
    for listener in edit_listeners:
        listener(group.id_data)


def _input_chosen(entry: Any, context: object) -> None:
    """Clearing an input forgets its name.

    Deleting the object does not call this. The name then stays, which marks the input as missing.
    """
    if entry.object is None and entry.data is None:
        entry.last_name = ""
    _edited(entry, context)


def _bone_chosen(entry: Any, context: object) -> None:
    entry.bone_mark = bone_signature(entry.object, entry.bone)
    _edited(entry, context)


def _group(name: str, **properties: Any) -> Any:
    group = type(name, (bpy.types.PropertyGroup,), {"__annotations__": properties})
    bpy.utils.register_class(group)
    _classes.append(group)
    return group


def _settings_group(kind: AnyKind, editable: dict[str, Any]) -> Any:
    title = f"Motion{kind.name.title()}"
    properties = kind.settings_type.properties(**editable)
    for name, spec in kind.settings_type.collection_specs().items():
        item = _group(title + name.title(), **spec.item_properties(**editable))
        properties[name] = spec.property(item_type=item)
        properties[f"active_{name}"] = IntProperty(name=spec.label, options=set())
    return _group(f"{title}Settings", **properties)


def register(kinds: Iterable[AnyKind]) -> None:
    KINDS.update((kind.name, kind) for kind in kinds)
    # Keys on most settings would do nothing, since a bake reads them once.
    editable: dict[str, Any] = {"update": _edited, "options": set()}
    link = _group(
        "MotionInput",
        setting=StringProperty(),
        is_position=BoolProperty(),
        position=FloatVectorProperty(
            name="Vector", description="In the scene's units", subtype="TRANSLATION", **editable
        ),
        object=PointerProperty(
            name="Object", description=_SEE_LABEL, type=Object, update=_input_chosen, options=set()
        ),
        data=PointerProperty(
            name="Data",
            description=_SEE_LABEL,
            type=bpy.types.ID,
            update=_input_chosen,
            options=set(),
        ),
        bone=StringProperty(
            name="Bone",
            description="If empty, the armature itself",
            update=_bone_chosen,
            options=set(),
        ),
        bone_mark=StringProperty(),
        last_name=StringProperty(),
    )
    part = _group(
        "MotionPart",
        role=StringProperty(),
        data=PointerProperty(type=bpy.types.ID),
        subject=PointerProperty(type=Object),
    )
    settings = {
        name.lower(): PointerProperty(type=_settings_group(kind, editable))
        for name, kind in KINDS.items()
    }
    record = _group(
        "MotionEffect",
        version=IntProperty(),
        kind=StringProperty(),
        id=StringProperty(),
        fingerprint=StringProperty(),
        state=StringProperty(),
        remarks=StringProperty(),
        seal=StringProperty(),
        scene=StringProperty(),
        auto_update=BoolProperty(
            name="Auto Update",
            description="Bake again shortly after a setting or an input changes",
            default=True,
            **editable,
        ),
        inputs=CollectionProperty(type=link),
        origin=StringProperty(),
        origin_inputs=CollectionProperty(type=link),
        parts=CollectionProperty(type=part),
        **settings,
    )
    setattr(Object, ATTRIBUTE, PointerProperty(type=record))


def unregister() -> None:
    delattr(Object, ATTRIBUTE)
    while _classes:
        bpy.utils.unregister_class(_classes.pop())
    KINDS.clear()


def is_registered() -> bool:
    return bool(KINDS)
