"""What a user must know about the effects that come from libraries. Asking changes nothing."""

from __future__ import annotations

import bpy
from bpy.types import Collection, Object, Scene

from ...blender.data import overrides
from ..base import AnyEffect
from ..notes import listed_names
from ..storage import origin
from . import sources

_HOW = "Object > Library Override > Make"


def library_of(effect: AnyEffect) -> str:
    """The name of the file that the effect comes from, if any."""
    subject = sources.subject_of(effect) if origin.is_inherited(effect.host) else None
    return overrides.library_name(subject) if subject and overrides.reference_of(subject) else ""


def notes(effect: AnyEffect) -> list[str]:
    if not (library := library_of(effect)):
        return []
    if overrides.reference_of(sources.subject_of(effect)).is_missing:
        return [f'Its character is missing from "{library}", or that file is. Relocate it.']
    if left_out := origin.load(effect.host).left_out:
        return [
            f'It goes without {listed_names(left_out)}, which "{library}" has but this scene does '
            "not. Put such objects into the character's collection there."
        ]
    return []


def not_inherited(scene: Scene) -> list[str]:
    """A sentence for each thing in the scene that can only play its library's bake."""
    linked = sources.linked_effects(scene) if bpy.data.libraries else []
    if not linked:
        return []
    found = []
    by_subject = {sources.subject_of(source): source for source in linked}
    for obj in scene.objects:
        if shown := by_subject.keys() & _shown_by(obj):
            found.append(
                f"{_plays(obj, by_subject[shown.pop()])} To bake for this scene, select it and "
                f"choose {_HOW}."
            )
    for offer in sources.offers(linked, scene):
        plays = _plays(offer.subject, offer.source)
        if not sources.is_readable(offer.source):
            found.append(f"{plays} That is damaged, or needs a newer Motion Toolkit.")
        elif not offer.is_overridden:
            data = sources.inheritable(offer.source).changed_data(offer.bare_settings)
            name = overrides.holder_of(data).name
            found.append(f'{plays} To bake for this scene, make a library override of "{name}".')
    return list(dict.fromkeys(found))


def _plays(data: Object, source: AnyEffect) -> str:
    label, library = source.kind.label.lower(), overrides.library_name(source.host)
    return f'"{data.name}" plays a {label} as it was baked in "{library}".'


def _shown_by(obj: Object) -> set[Object]:
    """The object, and all that it instances."""
    shown, seen = [obj], set[Collection]()
    for each in shown:
        collection = each.instance_collection
        if collection and each.instance_type == "COLLECTION" and collection not in seen:
            seen.add(collection)
            shown += collection.all_objects
    return set(shown)
