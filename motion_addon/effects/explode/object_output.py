"""One driven object for each piece. An object that exists is changed in place."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.animation import drivers, visibility
from ...blender.data import attachments
from ...blender.data.objects import require_not_in_edit_mode
from ...blender.transaction import Transaction, delete_unused, is_generated, mark_generated
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.pieces import mesh_edits
from ...framework.pieces.mesh_edits import Built, Edits
from ...framework.pieces.piece_meshes import MeshBuilder, has_fold, swap_mesh
from ...framework.pieces.source_mesh import CutMesh
from . import piece_drivers, placement
from .piece_drivers import STILL, Course, DriverTemplate, Layout, Stamp
from .placement import Placement
from .sliders import variable

_PIECES_PER_STEP = 64
_NO_STRETCH = np.ones(3)


class Plan(NamedTuple):
    """What is to be built for one source."""

    cut: CutMesh
    builder: MeshBuilder
    flight: Flight

    def origin(self, index: int) -> Array:
        """A piece's origin at rest. The piece that stays has the source's."""
        return (
            np.asarray(self.flight.centre[index]) if index < self.cut.flying_count else np.zeros(3)
        )


class Survivor(NamedTuple):
    """An old object that becomes a new piece."""

    obj: Any
    layout: Layout
    origin: Array
    keeps_mesh: bool
    """Whether the same mesh would be built again."""
    is_counterpart: bool
    """Whether it is still the same part of the surface, so that its paint means something."""


@dataclass
class Losses:
    """By what a bake drops, the names of the objects that had it."""

    names: dict[str, list[str]] = field(default_factory=dict)

    def add(self, what: str, obj: Object) -> None:
        self.names.setdefault(what, []).append(obj.name)


def new_mesh_object(name: str) -> Any:
    return bpy.data.objects.new(name, mark_generated(bpy.data.meshes.new(name)))


def is_intact(piece: Any, layout: Layout, place: Placement, *, is_thick: bool) -> bool:
    if not (place.is_met_by(piece) and piece_drivers.are_intact(piece, layout)):
        return False
    return not _needs_new_mesh(piece.data, shrinks=("scale", 0) in layout, is_thick=is_thick)


def _needs_new_mesh(mesh: Any, *, shrinks: bool, is_thick: bool) -> bool:
    if not is_generated(mesh) or mesh.is_editmode:
        return False
    return (is_thick and not has_fold(mesh)) or bool(mesh_edits.displacement(mesh, shrinks=shrinks))


class PieceWriter:
    """Writes the pieces of one source. New ones are copies of a template, which is much faster."""

    def __init__(
        self,
        tx: Transaction,
        plan: Plan,
        template: DriverTemplate,
        place: Placement,
        losses: Losses,
    ) -> None:
        self._tx, self._plan, self._drivers = tx, plan, template
        self._place, self._losses = place, losses
        self._name = f"{plan.cut.source.name} Piece"
        self._scale = plan.cut.scale.tolist()
        self._blanks: dict[bytes, Any] = {}
        self._templates: dict[bool, tuple[Any, list[Any]]] = {}
        self._placeholders: list[Any] = []
        self._unused_meshes: list[Any] = []
        self._guesses_materials = False
        self._displaced: dict[Object, Matrix] = {}

    def write(self, survivors: dict[int, Survivor], deleted: set[int]) -> Job[list[Any]]:
        """Returns an object for each piece, or None if it stays deleted. New ones are unlinked."""
        pieces, count = [], self._plan.cut.fragments.count
        courses: Iterator[Course] = itertools.chain(
            self._drivers.courses(self._plan.flight), [STILL]
        )
        # In format 1, a strange material is the user's unless the source's own have changed.
        unstamped = [s.obj for s in survivors.values() if mesh_edits.BUILT not in s.obj.data]
        shown = {slot.material for obj in unstamped for slot in obj.material_slots}
        self._guesses_materials = shown >= set(filter(None, self._plan.cut.shading.materials))
        try:
            for index, course in zip(range(count), courses, strict=False):
                if survivor := survivors.get(index):
                    self._update(index, course, survivor)
                    pieces.append(survivor.obj)
                else:
                    pieces.append(None if index in deleted else self._new_piece(index, course))
                if index % _PIECES_PER_STEP == 0:
                    yield index / count
        finally:
            templates = [template for template, _ in self._templates.values()]
            if spent := [*templates, *self._placeholders, *self._blanks.values()]:
                bpy.data.batch_remove(spent)
        self._restore_children()
        self._tx.on_commit(functools.partial(delete_unused, self._unused_meshes))
        return pieces

    def _new_mesh(self, index: int) -> Any:
        builder = self._plan.builder
        span = builder.span(index, index + 1)
        topology = b"|".join(array.tobytes() for array in builder.topology(span))
        if topology not in self._blanks:
            self._blanks[topology] = builder.blank(self._name, span)
        mesh = self._tx.new(self._blanks[topology].copy())
        builder.fill(mesh, span, self._plan.origin(index), _NO_STRETCH, all_slots=False)
        return mesh

    def _add_fold(self, piece: Object, index: int) -> None:
        builder = self._plan.builder
        if builder.is_thick:
            span, origin = builder.span(index, index + 1), self._plan.origin(index)
            builder.add_fold(piece, span, origin, _NO_STRETCH, variable(self._place.owner, "p"))

    def _new_piece(self, index: int, course: Course) -> Object:
        template, curves = self._template(flies=course is not STILL)
        template.data = self._new_mesh(index)
        piece_drivers.set_course(template, curves, course, self._scale)
        piece: Object = self._tx.new(template.copy())
        self._add_fold(piece, index)
        return piece

    def _template(self, *, flies: bool) -> tuple[Any, list[Any]]:
        """With its drivers."""
        if not self._templates:
            flying = new_mesh_object(self._name)
            self._placeholders.append(flying.data)
            flying.rotation_mode = "AXIS_ANGLE"
            self._place.apply(flying)
            for name, value in self._plan.cut.shading.appearance.items():
                setattr(flying, name, value)
            self._templates = {True: (flying, []), False: (flying.copy(), [])}
            self._templates[True][1].extend(
                piece_drivers.add_driver(flying, self._place.owner, channel, names)
                for channel, names in self._drivers.layout.items()
            )
        return self._templates[flies]

    def _update(self, index: int, course: Course, survivor: Survivor) -> None:
        tx, piece = self._tx, survivor.obj
        shrinks, is_thick = ("scale", 0) in survivor.layout, self._plan.builder.is_thick
        if is_generated(piece.data) and (
            not survivor.keeps_mesh
            or _needs_new_mesh(piece.data, shrinks=shrinks, is_thick=is_thick)
        ):
            self._replace_mesh(index, survivor, shrinks=shrinks)
        elif is_generated(piece.data) and mesh_edits.BUILT not in piece.data:
            # Format 1 has no checksums, but it is known that this is the mesh that was built.
            self._unused_meshes.append(fresh := self._new_mesh(index))
            tx.set_custom(piece.data, mesh_edits.BUILT, fresh[mesh_edits.BUILT])
        if not self._place.is_met_by(piece):
            if Stamp.on(piece) and placement.was_compensated(piece):
                tx.set(piece, "scale", (1.0, 1.0, 1.0))
            self._place.restore(tx, piece)
        layouts = survivor.layout, {} if course is STILL else self._drivers.layout
        if piece_drivers.rewrite(tx, piece, self._place.owner, layouts, course, self._scale):
            self._losses.add("your changes to the drivers of", piece)

    def _replace_mesh(self, index: int, survivor: Survivor, *, shrinks: bool) -> None:
        piece = survivor.obj
        require_not_in_edit_mode(piece)
        old, new, edits = piece.data, self._new_mesh(index), Edits.on(piece)
        is_same_build = (
            Built.on(old) == Built.on(new) and has_fold(old) == self._plan.builder.is_thick
        )
        shift = survivor.origin - self._plan.origin(index)
        if moved := mesh_edits.displacement(old, shrinks=shrinks):
            self._displaced[piece] = moved
            stamp = Stamp.on(piece)
            # Without this sign of Apply Transforms, the mesh may have been moved in Edit Mode.
            edits.is_reshaped = not (stamp and piece_drivers.has_lost_its_axis(piece, stamp))
        elif edits.is_reshaped and is_same_build:
            self._unused_meshes.append(new)
            return
        if self._guesses_materials and not Built.on(old):
            edits.guess_materials(new, self._plan.builder.materials)
        if edits.is_reshaped:
            self._losses.add("your changes to the shape of", piece)
        self._unused_meshes.append(old)
        swap_mesh(self._tx, piece, new)
        self._add_fold(piece, index)
        if survivor.is_counterpart:
            edits.carry_all(piece, shift)
        else:
            edits.carry_materials(new)
            if edits.has_paint and Built.on(old):
                self._losses.add("your paint and shape keys on", piece)

    def _restore_children(self) -> None:
        """Blender adjusted them for a move of their parent, which the drivers then took back."""
        for attachment in attachments.find(self._displaced):
            if attachment.name == "parent":
                piece = attachment.target
                attachments.move(
                    self._tx, attachment, piece, self._displaced[piece].inverted_safe()
                )


def has_users_work(obj: Any, owner: Object, made_drivers: int, made_modifiers: int) -> bool:
    """Whether deleting the object would lose more than what is attached to it."""
    animation = obj.animation_data
    if len(obj.modifiers) > made_modifiers or placement.has_own_constraints(obj, owner):
        return True
    if animation and (animation.action or animation.nla_tracks):
        return True
    own_drivers = [curve for curve in drivers.all_on(obj) if not visibility.is_cued(curve)]
    if obj.rigid_body or len(own_drivers) > made_drivers or not is_generated(obj.data):
        return True
    if not Built.on(obj.data):
        return False
    edits = Edits.on(obj)
    return edits.is_reshaped or edits.has_paint or bool(edits.changed_slots)
