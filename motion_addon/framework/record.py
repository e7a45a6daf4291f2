"""How an effect is stored in a .blend file: as a property group on its host object."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Object, Scene

from ..blender.data.bones import bone_mark, present_name
from ..blender.data.objects import object_and_bone
from ..core.errors import MotionError
from .base import EffectData, Kind, Part
from .specs import Link, as_position, object_of

FORMAT_VERSION = 1
ATTRIBUTE = "motion_effect"
_SEE_LABEL = "What the effect reads. The label beside it tells more"

edit_listeners: list[Callable[[], None]] = []
"""Called when a stored setting changes."""

_kinds: dict[str, Kind[Any]] = {}
_classes: list[Any] = []


def _edited(_record: object, _context: object) -> None:
    for listener in edit_listeners:
        listener()


def _chosen(entry: Any, context: object) -> None:
    """Deleting an object does not get here, so its name stays, and marks it as missing."""
    if entry.object is None and entry.data is None:
        entry.last_name = ""
    _edited(entry, context)


def _bone_chosen(entry: Any, context: object) -> None:
    entry.bone_mark = bone_mark(entry.object, entry.bone)
    _edited(entry, context)


def _group(name: str, **properties: Any) -> Any:
    group = type(name, (bpy.types.PropertyGroup,), {"__annotations__": properties})
    bpy.utils.register_class(group)
    _classes.append(group)
    return group


def _settings_group(kind: Kind[Any], editable: dict[str, Any]) -> Any:
    title, properties = f"Motion{kind.name.title()}", kind.settings_type.properties(**editable)
    for name, spec in kind.settings_type.collection_specs().items():
        item = _group(title + name.title(), **spec.item_properties(**editable))
        properties[name] = spec.property(item_type=item)
        properties[f"active_{name}"] = IntProperty(name=spec.label, options=set())
    return _group(f"{title}Settings", **properties)


def register(kinds: Iterable[Kind[Any]]) -> None:
    _kinds.update((kind.name, kind) for kind in kinds)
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
            name="Object", description=_SEE_LABEL, type=Object, update=_chosen, options=set()
        ),
        data=PointerProperty(
            name="Data", description=_SEE_LABEL, type=bpy.types.ID, update=_chosen, options=set()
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
        for name, kind in _kinds.items()
    }
    record = _group(
        "MotionEffect",
        version=IntProperty(),
        kind=StringProperty(),
        id=StringProperty(),
        fingerprint=StringProperty(),
        state=StringProperty(),
        auto_update=BoolProperty(
            name="Auto Update",
            description="Bake again shortly after a setting or an input changes",
            default=True,
            **editable,
        ),
        inputs=CollectionProperty(type=link),
        parts=CollectionProperty(type=part),
        **settings,
    )
    setattr(Object, ATTRIBUTE, PointerProperty(type=record))


def unregister() -> None:
    delattr(Object, ATTRIBUTE)
    while _classes:
        bpy.utils.unregister_class(_classes.pop())
    _kinds.clear()


def is_registered() -> bool:
    return bool(_kinds)


def of(host: Object) -> Any:
    return getattr(host, ATTRIBUTE)


def kind_of(host: Object) -> Kind[Any]:
    return _kinds[of(host).kind]


def settings_group(host: Object) -> Any:
    return getattr(of(host), of(host).kind.lower())


def is_host(obj: Object) -> bool:
    return has_record(obj) and of(obj).kind in _kinds


def has_record(obj: Object) -> bool:
    """Effects in linked data play, but belong to their own file."""
    # Merely reading the group would add it to the object.
    return obj.is_property_set(ATTRIBUTE) and not (obj.library or obj.override_library)


def hosts_of_unknown_kinds(scene: Scene) -> list[Object]:
    """A later release made them."""
    return [obj for obj in filter(has_record, scene.objects) if of(obj).kind and not is_host(obj)]


def hosts() -> list[Object]:
    """Of all scenes, oldest first."""
    if not is_registered():
        raise MotionError("Motion Toolkit is not enabled. Call motion_addon.register() first.")
    return sorted(filter(is_host, bpy.data.objects), key=lambda host: host.session_uid)


def is_newer(host: Object) -> bool:
    """Whether a later release stored it, in a format that this one cannot edit."""
    return bool(of(host).version > FORMAT_VERSION)


def require_known_format(host: Object) -> None:
    if is_newer(host):
        raise MotionError(
            f'"{host.name}" was made by a newer Motion Toolkit. It plays as it is; '
            "update the extension to edit it."
        )


def load(host: Object, scene: Scene) -> EffectData[Any]:
    record, group = of(host), settings_group(host)
    kind = _kinds[record.kind]
    # What a newer format means by its settings and its state is not known.
    is_readable = not is_newer(host)
    specs = kind.settings_type.plain_specs() if is_readable else {}
    values = {name: spec.from_property(getattr(group, name)) for name, spec in specs.items()}
    for name, spec in kind.settings_type.input_specs().items():
        entries = [entry for entry in record.inputs if entry.setting == name]
        links = tuple(_link(e) for e in entries if not (spec.optional and is_cleared(e)))
        values[name] = links if spec.max_count else links[0] if links else None
    settings = kind.settings_type(**values)
    effect = EffectData(
        kind.variant(settings),
        record.id,
        scene,
        host,
        settings,
        [Part(e.role, e.data, e.subject) for e in record.parts if is_readable or e.data],
        json.loads(record.state or "{}") if is_readable else {},
        record.fingerprint,
    )
    effect.settings = effect.kind.after_load(effect)
    return effect


def is_cleared(entry: Any) -> bool:
    return not (entry.is_position or entry.object or entry.data or entry.last_name)


def bone_of(entry: Any) -> str:
    """Blender does not tell a stored name that its bone was renamed."""
    return present_name(entry.object, entry.bone, entry.bone_mark)


def follow_renamed_bones(host: Object) -> None:
    for entry in of(host).inputs:
        if entry.bone:
            _fill(entry, bone=bone_of(entry))


def save(effect: EffectData[Any]) -> None:
    record = of(effect.host)
    _fill(record, version=FORMAT_VERSION, kind=effect.kind.name, id=effect.id)
    _fill(record, fingerprint=effect.fingerprint)
    save_state(effect)
    # Every value is written, so that a later change of a default leaves old files alone.
    _fill(settings_group(effect.host), **effect.settings.as_properties())
    for name, spec in effect.settings.collection_specs().items():
        entries, items = getattr(settings_group(effect.host), name), effect.settings[name]
        spec.store(_resized(entries, len(items)), items)
    links = list(effect.settings.links())
    # A blank place at the end of a list is where the panel takes one more.
    specs = effect.settings.input_specs()
    links += [(name, None) for name, spec in specs.items() if spec.optional and spec.max_count]
    for entry, (name, link) in zip(_resized(record.inputs, len(links)), links, strict=True):
        _save_link(entry, name, link)
    for entry, part in zip(_resized(record.parts, len(effect.parts)), effect.parts, strict=True):
        _fill(entry, role=part.role, data=part.data, subject=part.subject)


def forget_cleared(host: Object, settings: Collection[str]) -> None:
    """An input that was set to None is not missing, even if its object had been deleted."""
    for entry in of(host).inputs:
        if entry.setting in settings and not (entry.object or entry.data):
            _fill(entry, last_name="")


def save_state(effect: EffectData[Any]) -> None:
    _fill(of(effect.host), state=json.dumps(effect.state))


def erase(host: Object) -> None:
    record = of(host)
    record.inputs.clear()
    record.parts.clear()
    host.property_unset(ATTRIBUTE)


def _link(entry: Any) -> Link | None:
    if entry.is_position:
        return as_position(entry.position)
    obj: Object | None = entry.object or entry.data
    return (obj, bone_of(entry)) if obj and entry.bone and obj.type == "ARMATURE" else obj


def _save_link(entry: Any, name: str, link: Any) -> None:
    is_data = isinstance(link, bpy.types.ID) and not isinstance(link, Object)
    is_position = link is not None and not is_data and object_of(link) is None
    if entry.setting != name:
        _fill(entry, setting=name, last_name="")
    _fill(entry, is_position=is_position, data=link if is_data else None)
    if is_position:
        _fill(entry, position=link, object=None)
    elif is_data:
        _fill(entry, object=None, last_name=link.name)
    elif link is None:
        _fill(entry, object=None)
    else:
        obj, bone = object_and_bone(link)
        _fill(entry, object=obj, bone=bone, bone_mark=bone_mark(obj, bone), last_name=obj.name)


def _resized(collection: Any, length: int) -> Any:
    """Entries are kept, since the user may be dragging a button that points into one."""
    if length == 0:
        collection.clear()
    while len(collection) > length:
        collection.remove(len(collection) - 1)
    for _ in range(length - len(collection)):
        collection.add()
    return collection


def _fill(group: Any, **values: Any) -> None:
    for name, value in values.items():
        if getattr(group, name) != value or not (value is None or group.is_property_set(name)):
            setattr(group, name, value)
