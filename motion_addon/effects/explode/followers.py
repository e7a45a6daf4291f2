"""Keep what is attached to an explosion's pieces, or to its sources, attached.

A hidden source does not move. If it flies as one piece, its attachments are moved to an *anchor*:
an empty on that piece, which stands exactly where the source does while Progress is 0. Since the
two coincide, returning the attachments takes no record of what was moved.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from ...blender.data import attachments
from ...blender.data.attachments import Attachment
from ...blender.data.objects import collections_beside, delete_objects, new_empty
from ...blender.evaluation.dependencies import Trace
from ...blender.transaction import Transaction
from ...framework.base import INPUT, Part
from ...framework.declarations.specs import object_of
from ...framework.notes import listed_names
from ...framework.pieces.handover import StandsIn
from ...framework.results import marks
from ...framework.results.attached_inputs import all_attachments
from ...framework.storage import record
from . import placement
from .state import ExplodeData

ANCHOR = "anchor"
_STANDS_FOR = "motion_source"


class Succession(NamedTuple):
    """An old object's attachments pass to `heir`. That may be the object, with another origin."""

    heir: Object
    offset: Matrix
    """The old object's transform at rest, in the space of the heir at rest."""
    is_same_part: bool = False
    """Whether the heir is the same part of the surface, so that what aims at it still does."""


def hand_over(
    tx: Transaction, effect: ExplodeData, successions: Mapping[Object, Succession]
) -> None:
    """Move the attachments so that they stay where they were at rest."""
    pins: dict[Object, Object] = {}
    for attachment in all_attachments(successions, {effect.host, *effect.made(ANCHOR)}):
        old = attachment.target
        heir, offset, is_same_part = successions[old]
        if attachment.user == old:
            continue
        coincides = np.allclose(np.array(offset), np.eye(4), atol=1e-6)
        if attachment.inverse or (heir != old and (attachment.reads_data or coincides)):
            attachments.move(tx, attachment, heir, offset)
        elif not (is_same_part or attachment.reads_data):
            # A rope's end or a Track To has no offset of its own, so an empty holds that.
            if old not in pins:
                pins[old] = _new_empty(tx, effect, f"{old.name} Pin")
                placement.set_parent(tx, pins[old], heir, offset)
            attachments.move(tx, attachment, pins[old])
    effect.set_made(INPUT, [*effect.made(INPUT), *pins.values()])


def anchors_of(effect: ExplodeData) -> dict[Object | None, Any]:
    """By source."""
    return {part.subject: part.data for part in effect.parts if part.role == ANCHOR and part.data}


def update_anchors(
    tx: Transaction, effect: ExplodeData, wholes: Mapping[Object, Succession]
) -> None:
    """`wholes` has the piece of each source that flies as one."""
    anchors = anchors_of(effect)
    ended = [anchors.pop(source) for source in list(anchors) if source not in wholes]
    give_back(tx, ended)
    for attachment in on_sources(effect, wholes):
        source = attachment.target
        if source not in anchors:
            anchor = anchors[source] = _new_empty(tx, effect, f"{source.name} Anchor")
            anchor.hide_select = anchor.hide_render = True
            anchor[_STANDS_FOR] = source
        attachments.move(tx, attachment, anchors[source])
    for source, (piece, offset, _) in wholes.items():
        if source in anchors:
            placement.set_parent(tx, anchors[source], piece, offset)
            tx.set(anchors[source], "matrix_basis", Matrix())
    effect.parts = [part for part in effect.parts if part.role != ANCHOR]
    effect.parts += [Part(ANCHOR, anchor, source) for source, anchor in anchors.items()]


def give_back(tx: Transaction, anchors: Sequence[Object]) -> None:
    """Return what is attached to the anchors to their sources, and delete the anchors."""
    for attachment in all_attachments(anchors):
        if source := source_of(attachment.target):
            attachments.move(tx, attachment, source)
    tx.on_commit(lambda: delete_objects(anchors), first=True)


def source_of(anchor: Object) -> Object | None:
    source = anchor.get(_STANDS_FOR)
    return source if isinstance(source, Object) else None


def release_anchors(tx: Transaction, effect: ExplodeData) -> None:
    """Make them ordinary empties, which go on following their pieces."""
    for anchor in effect.made(ANCHOR):
        tx.set_custom(anchor, _STANDS_FOR, None)
        tx.set(anchor, "hide_select", False)


def on_sources(effect: ExplodeData, sources: Collection[Object]) -> list[Attachment]:
    """The attachments of these sources that ought to follow their pieces."""
    found = all_attachments(sources, set(effect.created) - set(effect.made(INPUT)))
    found = [a for a in found if not (a.reads_data or _belongs_to_an_explosion(a.user))]
    if not found:
        return []
    # Whatever the pieces themselves depend on would make a cycle.
    upstream = _upstream(effect)
    return [a for a in found if upstream.isdisjoint(_with_its_parts(a.user))]


def notes(effect: ExplodeData, sources: Collection[Object]) -> list[str]:
    """On the attachments of these sources, which have no one piece to follow."""
    names = sorted({attachment.user.name for attachment in on_sources(effect, sources)})
    if not names:
        return []
    return [
        f"What is attached to the hidden source does not fly: {listed_names(names)}. "
        "Attach it to a piece, or use Whole Objects with the output Objects."
    ]


def _upstream(effect: ExplodeData) -> set[ID]:
    trace = Trace(effect.scene)
    sources = [part.subject for part in effect.parts if part.subject]
    for source in dict.fromkeys(sources):
        trace.place(source)
        trace.follow(source, "geometry")
    for place in filter(object_of, effect.settings.places.values()):
        trace.place(place)
    return {data for data, _ in trace.reads}


def _with_its_parts(user: Any) -> Iterable[ID]:
    is_host = isinstance(user, Object) and record.is_host(user)
    return [user, *(part.data for part in record.of(user).parts)] if is_host else [user]


def _belongs_to_an_explosion(user: Any) -> bool:
    """Another effect that breaks the same source has children on it too."""
    if not isinstance(user, Object):
        return False
    mark = marks.of(user)
    is_host = record.is_host(user) and isinstance(record.kind_of(user), StandsIn)
    return is_host or bool(mark and mark.kind == "EXPLODE" and user.type == "MESH")


def _new_empty(tx: Transaction, effect: ExplodeData, name: str) -> Object:
    collections = collections_beside(effect.scene, effect.host)
    return new_empty(tx, name, collections, "PLAIN_AXES", effect.host.empty_display_size / 20)
