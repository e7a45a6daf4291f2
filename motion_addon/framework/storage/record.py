"""Read and write an effect's record: the property group on its host object."""

from __future__ import annotations

import json
import operator
import uuid
from collections.abc import Collection, Sequence
from typing import Any, TypeVar, cast

import bpy
from bpy.types import Object, Scene

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bones import bone_signature, current_bone_name
from ...blender.data.objects import object_and_bone
from ...core.errors import MotionError, contained
from ..base import AnyEffect, AnyKind, EffectData, Part
from ..declarations.specs import Link, as_position, object_of
from ..protocols import ReadsNames, variant_for
from . import migrations
from .record_schema import ATTRIBUTE, KINDS, Entries, InputEntry, Record, is_registered

Entry = TypeVar("Entry")


def new_id() -> str:
    return uuid.uuid4().hex


def of(host: Object) -> Record:
    return cast("Record", getattr(host, ATTRIBUTE))


def kind_of(host: Object) -> AnyKind:
    return KINDS[of(host).kind]


def settings_group(host: Object) -> Any:
    """The property group that holds the plain settings, which the panel edits."""
    return getattr(of(host), of(host).kind.lower())


def is_keyed(host: Object, setting: str) -> bool:
    """Whether keys or a driver set one of the effect's plain settings."""
    path = f"{ATTRIBUTE}.{of(host).kind.lower()}.{setting}"
    return any(c.data_path == path for c in (*all_played_curves(host), *drivers.all_on(host)))


def is_host(obj: Object) -> bool:
    return has_record(obj) and of(obj).kind in KINDS


def has_record(obj: Object) -> bool:
    """Only on local objects: an effect in linked data belongs to its own file."""
    # Merely reading the group would add it to the object.
    return obj.is_property_set(ATTRIBUTE) and not (obj.library or obj.override_library)


def exists_in_file() -> bool:
    """Whether any object has a record, be it a library's."""
    return any(obj.is_property_set(ATTRIBUTE) for obj in bpy.data.objects)


def hosts_of_unknown_kinds(scene: Scene) -> list[Object]:
    """The hosts of effects that only a later release knows."""
    return [obj for obj in filter(has_record, scene.objects) if of(obj).kind and not is_host(obj)]


def hosts() -> list[Object]:
    """The hosts of all scenes, oldest first. This looks at every object in the file."""
    require_registered()
    recorded = [obj for obj in bpy.data.objects[:] if obj.is_property_set(ATTRIBUTE)]
    local = [obj for obj in recorded if not (obj.library or obj.override_library)]
    known = [obj for obj in local if getattr(obj, ATTRIBUTE).kind in KINDS]
    return sorted(known, key=operator.attrgetter("session_uid"))


def linked_hosts() -> list[Object]:
    """The hosts of the effects that are stored in libraries."""
    recorded = [obj for obj in bpy.data.objects[:] if obj.is_property_set(ATTRIBUTE)]
    return [o for o in recorded if o.library and not o.override_library and of(o).kind in KINDS]


def require_registered() -> None:
    if not is_registered():
        raise MotionError("Motion Toolkit is not enabled. Call motion_addon.register() first.")


def is_newer(host: Object) -> bool:
    """Whether a later release stored it, in a format that this one cannot edit."""
    return of(host).version > migrations.FORMAT_VERSION


def is_older(host: Object) -> bool:
    return of(host).version < migrations.FORMAT_VERSION


def require_known_format(host: Object) -> None:
    if is_newer(host):
        raise MotionError(
            f'"{host.name}" was made by a newer Motion Toolkit. It plays as it is; '
            "update the extension to edit it."
        )


def load(host: Object, scene: Scene) -> AnyEffect:
    """Read the effect, in the present format. The file is not changed.

    This does not fail on a corrupt record, so that the effect can still be listed and removed.
    """
    record, kind = of(host), kind_of(host)
    stored = migrations.Stored(record.version, read_inputs(host, record.inputs), {}, _parts(host))
    effect = EffectData(
        kind,
        record.id,
        scene,
        host,
        kind.settings_type(**stored.settings),
        stored.state,
        stored.parts,
        record.fingerprint,
        seal=record.seal,
        baked_for=record.scene,
    )
    try:
        with contained(host.name):
            _complete(effect, stored)
    except MotionError:
        effect.damage = (
            f'The stored data of "{host.name}" is damaged. Check its settings and bake it, '
            "or remove it."
        )
    return effect


def _complete(effect: AnyEffect, stored: migrations.Stored) -> None:
    """Add the plain settings and the state. What a newer format means by them is not known."""
    host, kind = effect.host, effect.kind
    is_whole = is_newer(host) or _read_values(host, stored)
    migrations.migrate(kind, stored)
    effect.settings, effect.state = kind.settings_type(**stored.settings), stored.state
    effect.parts = stored.parts
    effect.kind = variant_for(kind, effect.settings)
    if isinstance(effect.kind, ReadsNames):
        effect.settings = effect.kind.with_current_names(effect)
    if not is_whole:
        raise MotionError("Some values could not be read.")
    if not is_newer(host):
        effect.remarks = list(map(str, json.loads(of(host).remarks or "[]")))


def _read_values(host: Object, stored: migrations.Stored) -> bool:
    """Read each value that can be read. Returns whether all could."""
    group, is_whole = settings_group(host), True
    for name, spec in kind_of(host).settings_type.plain_specs().items():
        try:
            stored.settings[name] = spec.from_property(getattr(group, name))
        except (TypeError, ValueError):
            is_whole = False
    try:
        stored.state = {**json.loads(of(host).state or "{}")}
    except (TypeError, ValueError):
        return False
    return is_whole


def read_inputs(host: Object, stored: Entries[InputEntry]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, spec in kind_of(host).settings_type.input_specs().items():
        entries = [entry for entry in stored if entry.setting == name]
        links = tuple(_link(e) for e in entries if not (spec.optional and is_cleared(e)))
        values[name] = links if spec.max_count else next(iter(links), None)
    return values


def _parts(host: Object) -> list[Part]:
    parts = [Part(entry.role, entry.data, entry.subject) for entry in of(host).parts]
    return [part for part in parts if part.data] if is_newer(host) else parts


def is_cleared(entry: InputEntry) -> bool:
    """Whether the input is blank, rather than set or deleted."""
    return not (entry.is_position or entry.object or entry.data or entry.last_name)


def bone_of(entry: InputEntry) -> str:
    """The bone's present name. Blender does not update a stored name when a bone is renamed."""
    return current_bone_name(entry.object, entry.bone, entry.bone_mark)


def follow_renamed_bones(host: Object) -> None:
    for entry in of(host).inputs:
        if entry.bone:
            _fill(entry, bone=bone_of(entry))


def save(effect: AnyEffect) -> None:
    record, settings = of(effect.host), effect.settings
    _fill(record, version=migrations.FORMAT_VERSION, kind=effect.kind.name, id=effect.id)
    _fill(record, fingerprint=effect.fingerprint, remarks=json.dumps(effect.remarks))
    _fill(record, seal=effect.seal, scene=effect.baked_for)
    save_state(effect)
    # Every value is written, so that a later change of a default leaves old files alone.
    group = settings_group(effect.host)
    _fill(group, **settings.as_properties())
    for name, spec in settings.collection_specs().items():
        spec.store(_resized(getattr(group, name), len(settings[name])), settings[name])
    links = list(settings.links())
    # A blank entry at the end of a list is where the panel takes one more.
    specs = settings.input_specs()
    links += [(name, None) for name, spec in specs.items() if spec.optional and spec.max_count]
    write_inputs(record.inputs, links)
    for slot, part in zip(_resized(record.parts, len(effect.parts)), effect.parts, strict=True):
        _fill(slot, role=part.role, data=part.data, subject=part.subject)


def write_inputs(stored: Entries[InputEntry], links: Sequence[tuple[str, Link | None]]) -> None:
    for entry, (name, link) in zip(_resized(stored, len(links)), links, strict=True):
        _save_link(entry, name, link)


def forget_cleared(host: Object, settings: Collection[str]) -> None:
    """An input that was set to None is not missing, even if its object had been deleted."""
    for entry in of(host).inputs:
        if entry.setting in settings and not (entry.object or entry.data):
            _fill(entry, last_name="")


def save_state(effect: AnyEffect) -> None:
    _fill(of(effect.host), state=json.dumps(effect.state))


def erase(host: Object) -> None:
    record = of(host)
    record.inputs.clear()
    record.origin_inputs.clear()
    record.parts.clear()
    # Their entries may point to objects, which would keep a user.
    for name in kind_of(host).settings_type.collection_specs() if is_host(host) else ():
        getattr(settings_group(host), name).clear()
    host.property_unset(ATTRIBUTE)


def _link(entry: InputEntry) -> Link | None:
    if entry.is_position:
        return as_position(entry.position[:])
    obj = entry.object
    if obj and entry.bone and obj.type == "ARMATURE":
        return obj, bone_of(entry)
    return obj or entry.data


def _save_link(entry: InputEntry, name: str, link: Any) -> None:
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
        _fill(entry, object=obj, bone=bone, bone_mark=bone_signature(obj, bone), last_name=obj.name)


def _resized(collection: Entries[Entry], length: int) -> Entries[Entry]:
    """Entries are kept, since the user may be dragging a button that points into one."""
    if length == 0:
        collection.clear()
    while len(collection) > length:
        collection.remove(len(collection) - 1)
    for _ in range(length - len(collection)):
        collection.add()
    return collection


def _fill(group: Any, **values: Any) -> None:
    """Write only what differs or is unset, since each write tells Blender of a change."""
    for name, value in values.items():
        if getattr(group, name) != value or not (value is None or group.is_property_set(name)):
            setattr(group, name, value)
