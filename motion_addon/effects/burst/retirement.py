"""Deal with what the user has put on the particle objects that a bake no longer needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ...blender.animation import drivers
from ...blender.animation.keys import TRANSFORM_COLUMNS, all_played_curves
from ...blender.data import attachments
from ...blender.transaction import Transaction
from ...framework.notes import listed_names
from ...framework.results.attached_inputs import all_attachments
from . import material_slots, node_output, particle_mesh

BAKED_PATHS = {column.path for column in TRANSFORM_COLUMNS}


def retire(
    tx: Transaction,
    host: Object,
    gone: Sequence[Object],
    remaining: Sequence[Object],
    carried: set[Any],
) -> None:
    """Move attachments to the remaining objects, and report what cannot be kept.

    `carried` holds the old meshes whose additions live on in the remaining objects.
    """
    if not gone:
        return
    heirs = {obj: remaining[index % len(remaining)] for index, obj in enumerate(gone)}
    for attachment in all_attachments(gone, ignored={host, *gone}):
        heir = heirs[attachment.target]
        if attachment.user == heir:
            tx.discard(f'the link from "{heir.name}" to "{attachment.target.name}"')
        else:
            attachments.move(tx, attachment, heir)
    # What every remaining object has too is not lost.
    shared = set.intersection(*map(_additions, remaining))
    lost = {obj: {kind for kind, _ in _additions(obj) - shared} for obj in gone}
    customised = set(filter(_is_customised, {obj.data for obj in gone} - carried))
    for obj in gone:
        if obj.data in customised:
            lost[obj].add("mesh changes")
    if kinds := sorted(set[str]().union(*lost.values())):
        names = listed_names([obj.name for obj in gone if lost[obj]])
        tx.discard(f"your {', '.join(kinds)} on {names}")


def _additions(obj: Any) -> set[tuple[str, object]]:
    """The kind of each thing that the user has added to the object, and what identifies it."""
    own_modifier = node_output.modifier_of(obj)
    found: set[tuple[str, object]] = set()
    found.update(("modifiers", (m.type, m.name)) for m in obj.modifiers if m != own_modifier)
    found.update(("constraints", (c.type, c.name)) for c in obj.constraints)
    found.update(("materials", item) for item in material_slots.linked_to(obj).items())
    found.update(("drivers", curve.data_path) for curve in drivers.all_on(obj))
    is_keyed_by_bake = own_modifier is None
    for curve in all_played_curves(obj):
        if not (is_keyed_by_bake and curve.data_path in BAKED_PATHS):
            found.add(("keys", curve.data_path))
    return found


def _is_customised(mesh: Any) -> bool:
    return particle_mesh.is_baked(mesh) and (
        particle_mesh.is_reshaped(mesh)
        or particle_mesh.has_additions(mesh)
        or material_slots.has_choices(mesh)
    )
