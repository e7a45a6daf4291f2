"""Keep a shot's heirs in step with the effects in its libraries."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import bpy
from bpy.types import Object, Scene

from ...blender.animation import library_layers
from ...blender.animation.actions import copy_for_bake
from ...blender.data import overrides
from ...blender.data.membership import in_scene, still_in_scenes
from ...blender.data.objects import collections_beside, link
from ...blender.transaction import Transaction
from ...core.errors import MotionError, contained
from ..base import AnyEffect
from ..protocols import Mutable, is_muted
from ..results import helper_collections, removal, sealing
from ..storage import origin, record
from . import keyed_settings, ledger, merging, sources
from .merging import Side
from .protocol import Inheritable
from .sources import ANIMATION, MUTED, Offer, claims_of, inheritable, subject_of


class _Holder(NamedTuple):
    """A local effect that could be an heir, or stand in the way of one."""

    entry: ledger.Entry
    """Its id is empty if the effect is the shot's own."""
    effect: AnyEffect


def follow_libraries(scene: Scene, hosts: list[Object]) -> bool:
    """Add, merge and remove heirs, and say if anything changed. `hosts` are all of the file."""
    if scene.library or not (bpy.data.libraries or ledger.of(scene)):
        return False
    linked = sources.linked_effects(scene)
    if not (linked or ledger.of(scene) or any(map(origin.is_inherited, hosts))):
        return False
    holders = _holders(hosts, scene)
    offers = sources.offers(list(filter(sources.is_readable, linked)), scene)
    offers = [offer for offer in offers if offer.is_overridden]
    heirs = _matched(offers, [holder.entry for holder in holders if holder.entry.id])
    listed = _matched(offers, ledger.of_all_scenes())
    unreadable = {source.id for source in linked if not sources.is_readable(source)}

    def is_on_hold(entry: ledger.Entry) -> bool:
        reference = entry.subject and overrides.reference_of(entry.subject)
        return bool(reference and (reference.is_missing or entry.id in unreadable))

    has_changed = False
    for given in ledger.of(scene):
        for path in given.driver_paths if given.subject else ():
            has_changed |= library_layers.unmute_displaced(given.subject, path)
    for holder in holders:
        if holder.entry.id and holder.entry not in heirs and not is_on_hold(holder.entry):
            with suppress(MotionError), contained(holder.effect.host.name):
                has_changed |= _end(holder.effect, scene)
    entries = list(filter(is_on_hold, ledger.of(scene)))
    by_subject: dict[Any, list[_Holder]] = {}
    for holder in _holders(record.hosts(), scene) if has_changed else holders:
        by_subject.setdefault(holder.entry.subject, []).append(holder)
    for offer, heir, entry in zip(offers, heirs, listed, strict=True):
        is_given = bool(entry and entry.is_given)
        with suppress(MotionError), contained(offer.source.host.name):
            neighbours = by_subject.setdefault(offer.subject, [])
            holder_of_heir = next((holder for holder in neighbours if holder.entry == heir), None)
            changed, is_given = _follow(offer, holder_of_heir, neighbours, entry)
            has_changed |= changed
        entries.append(offer.entry._replace(is_given=is_given))
        if entry and entry.is_given and not is_given:
            forget_removals([entry])
    ledger.save(scene, entries)
    return has_changed


def make_way(tx: Transaction, kind: Any, scene: Scene, settings: Any) -> None:
    """An effect of the shot's own takes what it is put on away from the heirs."""
    if not (isinstance(kind, Inheritable) and bpy.data.libraries):
        return
    for host in filter(origin.is_inherited, record.hosts()):
        heir = record.load(host, scene)
        if type(heir.settings) is not type(settings):
            continue
        shared = claims_of(heir) & kind.claims(settings)
        if shared and subject_of(heir) == settings[sources.subject_name(heir)]:
            inheritable(heir).let_go(tx, heir, shared)


def changed_in_shot(heir: AnyEffect) -> list[str]:
    """The names of the settings that do not follow the library."""
    if not origin.is_inherited(heir.host):
        return []
    changed = merging.changed_in_shot(sources.side_of(heir), origin.load(heir.host))
    if ANIMATION in changed:
        changed += [name for name, spec in heir.settings.plain_specs().items() if spec.keyable]
    return [name for name in heir.settings if name in changed]


def drop_changes(heir: AnyEffect) -> None:
    """Let every setting follow the library again, from the next merge on."""
    if not origin.is_inherited(heir.host):
        raise MotionError(f'"{heir.host.name}" does not come from a library.')
    if overrides.as_linked(subject_of(heir)).is_missing:
        raise MotionError(f'The library of "{heir.host.name}" is missing. Relocate it first.')
    shot, known = sources.side_of(heir), origin.load(heir.host)
    values = {**shot.values, MUTED: known.values.get(MUTED)}
    origin.save(heir.host, replace(known, values=values, kept={}, inputs=shot.inputs))


def removed_in_shot(scene: Scene) -> list[ledger.Entry]:
    entries = ledger.of(scene)
    holders = _holders(record.hosts(), scene) if entries else []
    living = {(holder.entry.id, holder.entry.subject) for holder in holders}
    return [
        entry
        for entry in entries
        if entry.subject and entry.is_given and (entry.id, entry.subject) not in living
    ]


def forget_removals(entries: Iterable[ledger.Entry]) -> None:
    """The effects come back when the libraries are next followed."""
    forgotten = {(entry.id, entry.subject) for entry in entries}
    for scene in (scene for scene in bpy.data.scenes if not scene.library):
        ledger.save(
            scene,
            [
                e._replace(is_given=False) if (e.id, e.subject) in forgotten else e
                for e in ledger.of(scene)
            ],
        )


def _holders(hosts: Iterable[Object], scene: Scene) -> list[_Holder]:
    found = []
    for host in hosts:
        if isinstance(record.kind_of(host), Inheritable) and not record.is_newer(host):
            with suppress(MotionError), contained(host.name):
                effect = record.load(host, scene)
                source = origin.load(host).id if origin.is_inherited(host) else ""
                entry = ledger.Entry(source, subject_of(effect), claims_of(effect))
                found.append(_Holder(entry, effect))
    return found


def _matched(offers: list[Offer], entries: list[ledger.Entry]) -> list[ledger.Entry | None]:
    """For each offer, the entry with its id, or else one on the same bones or number.

    A rigger who removes an effect and adds it again has, to the shot, only retuned it.
    """
    by_id = {(entry.id, entry.subject): entry for entry in entries}
    found = [by_id.pop((offer.source.id, offer.subject), None) for offer in offers]
    for index, offer in enumerate(offers):
        claims = claims_of(offer.source)
        rest = (key for key, e in by_id.items() if e.subject == offer.subject and e.claims & claims)
        if not found[index] and (key := next(rest, None)):
            found[index] = by_id.pop(key)
    return found


def _end(heir: AnyEffect, scene: Scene) -> bool:
    """For an heir that this scene has no source for. Returns whether it was changed."""
    subject = subject_of(heir)
    if subject and overrides.is_local(subject):
        _make_own(heir)
        return True
    is_elsewhere = isinstance(subject, Object) and not in_scene(scene, [subject])
    # It is another scene's. Or the character was unlinked, and Clean Up has the last word.
    if is_elsewhere and (still_in_scenes([subject]) or changed_in_shot(heir)):
        return False
    removal.remove(heir)
    return True


def _make_own(heir: AnyEffect) -> None:
    """Make Local has brought the source into this file too, switched off. The heir succeeds it."""
    for entry, other in _holders(record.hosts(), heir.scene):
        if not entry.id and entry.subject == subject_of(heir) and entry.claims & claims_of(heir):
            removal.remove(other)
    origin.erase(heir.host)


def _follow(
    offer: Offer, holder: _Holder | None, neighbours: list[_Holder], entry: ledger.Entry | None
) -> tuple[bool, bool]:
    """Returns whether anything changed, and whether the source counts as given.

    `neighbours` are the local effects on the same override, among them the heir's `holder`.
    """
    kind, claims = inheritable(offer.source), claims_of(offer.source)
    rivals = [other for other in neighbours if not other.entry.id]
    taken = frozenset[str]().union(*(rival.entry.claims for rival in rivals))
    players = {rival.effect.host for rival in rivals if rival.entry.claims & claims}
    library, left_out = offer.side()
    settings = kind.without(library.settings, taken)
    overrides.make_editable(kind.changed_data(library.settings))
    is_removed, has_changed = bool(entry and entry.is_given and not holder), False
    if settings is None and holder:
        neighbours.remove(holder)
        removal.remove(holder.effect)
        has_changed = True
    elif settings is not None and not is_removed:
        wanted = Side(settings, library.switches)
        heir = holder.effect if holder else _new_heir(offer, wanted, is_first=not entry)
        has_changed = _merge(offer, heir, wanted, left_out, taken) or not holder
        players.add(heir.host)
    has_changed |= kind.silence(offer.source, library.settings, players)
    return has_changed, is_removed or settings is not None


def _new_heir(offer: Offer, library: Side, *, is_first: bool) -> AnyEffect:
    """It plays the library's bake until its own first one, so no motion changes."""
    source, scene = offer.source, offer.source.scene
    kind = inheritable(source)
    # Later on, it is this extension that has switched the library's layers off.
    is_muted_by_hand = is_first and kind.is_silent(source, library.settings)
    with Transaction() as tx:
        host: Any = tx.new(cast("Object", source.host.copy()))
        if host.data:
            host.data = tx.new(host.data.copy())
        if host.animation_data and host.animation_data.action:
            copy_for_bake(tx, host)
        beside = offer.subject if isinstance(offer.subject, Object) else None
        host.name = f"{source.host.name} (Shot)"
        link(host, collections_beside(scene, beside))
        keyed_settings.copy(
            tx, source.host, host, offer.counterpart, with_keys=offer.plays_as_linked
        )
        parts = [replace(part, data=host, subject=offer.subject) for part in source.parts]
        heir = replace(
            source,
            id=record.new_id(),
            host=host,
            settings=library.settings,
            state=dict(source.state),
            parts=parts,
            fingerprint="",
            remarks=[],
            baked_for=scene.name,
        )
        kind.take_over(tx, heir, source)
        sealing.after_bake(tx, heir, None)
        record.save(heir)
        record.forget_cleared(host, list(heir.settings))
        origin.save(host, origin.Origin(source.id, library.values, inputs=library.inputs))
    helper_collections.gather([host])
    if is_muted_by_hand and isinstance(kind, Mutable):
        kind.set_muted(heir, True)
    return heir


def _merge(
    offer: Offer, heir: AnyEffect, library: Side, left_out: list[str], taken: frozenset[str]
) -> bool:
    kind, host = inheritable(heir), heir.host
    shot, known = sources.side_of(heir), origin.load(host)
    result, kept = merging.merged(shot, known, library)
    settings = kind.without(result.settings, taken) or library.settings
    has_changed = Side(settings, result.switches) != shot
    with Transaction() as tx:
        if result.switches[ANIMATION] != shot.switches[ANIMATION]:
            keyed_settings.copy(
                tx, offer.source.host, host, offer.counterpart, with_keys=offer.plays_as_linked
            )
        if dropped := claims_of(heir) - kind.claims(settings):
            kind.let_go(tx, heir, dropped)
    if has_changed:
        heir.settings = settings
        record.save(heir)
        record.forget_cleared(host, [n for n, v in result.inputs.items() if v == library.inputs[n]])
        if isinstance(kind, Mutable) and is_muted(heir) != result.switches[MUTED]:
            kind.set_muted(heir, result.switches[MUTED])
    newer = origin.Origin(offer.source.id, library.values, kept, left_out, library.inputs)
    if newer != known:
        origin.save(host, newer)
    return has_changed
