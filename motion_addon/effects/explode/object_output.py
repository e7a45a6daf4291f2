"""One driven object for each piece. Copying templates is much faster than building each anew."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...blender.animation import drivers
from ...blender.animation.driver_formulas import Expression, Formulas, text_of
from ...blender.transaction import Transaction
from ...core.explode.piece_motion import Sliders, Style, piece_state
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from . import sliders
from .piece_meshes import MeshBuilder, copy_object_looks
from .source_mesh import CutMesh

_PIECES_PER_STEP = 64
_NO_STRETCH = np.ones(3)


class DriverTemplate:
    """The drivers of a piece, with blanks in their expressions for its own numbers."""

    def __init__(self, style: Style, up: Array) -> None:
        maths = Formulas()
        piece = SimpleNamespace(**{f.name: Expression(f"{{{f.name}}}") for f in fields(Flight)})
        now = piece_state(style, Sliders(*map(Expression, sliders.VARIABLES)), piece, maths)
        self._kept = list(maths.kept)
        self.expressions = {(f'["{name}"]', -1): text for name, text in maths.kept.items()}
        for axis in range(3):
            centre, course = (Expression(f"{{{name}{axis}}}") for name in ("centre", "course"))
            place = centre + course * now.travel - Expression(f"{{up{axis}}}") * now.fall
            self.expressions["location", axis] = text_of(place)
            if style.shrink:
                self.expressions["scale", axis] = text_of(now.size)
        self.expressions["rotation_axis_angle", 0] = text_of(now.angle)
        self._up = {f"up{axis}": drivers.number(value) for axis, value in enumerate(up.tolist())}

    def variables(self) -> list[list[str]]:
        """For each driver, the names of the variables that its expression reads."""
        known = [*sliders.VARIABLES, *self._kept]
        words = (re.findall(r"(?<![{\w])[a-z]+\b", text) for text in self.expressions.values())
        return [[name for name in known if name in found] for found in words]

    def add_drivers(self, obj: Any, host: Object) -> None:
        for name in self._kept:
            obj[name] = 0.0
        own = {name: drivers.Property(obj, f'["{name}"]') for name in self._kept}
        sources = {letter: sliders.variable(host, letter) for letter in sliders.VARIABLES} | own
        for (path, index), names in zip(self.expressions, self.variables(), strict=True):
            curve = drivers.drive(obj, path, index, "0", **{name: sources[name] for name in names})
            if index < 0:
                drivers.wait_for_others(curve)

    def courses(self, flight: Flight) -> Iterator[tuple[list[str], Any, Any]]:
        """For each piece: its expressions, location and rotation."""
        columns = {f.name: getattr(flight, f.name) for f in fields(Flight)}
        for name in ("centre", "course", "axis"):
            columns |= {f"{name}{i}": column for i, column in enumerate(columns.pop(name).T)}
        joined = "\n".join(self.expressions.values())
        used = {
            name: values.tolist() for name, values in columns.items() if f"{{{name}}}" in joined
        }
        rests = zip(flight.centre.tolist(), flight.axis.tolist(), strict=True)
        for index, (centre, axis) in enumerate(rests):
            numbers = {name: drivers.number(values[index]) for name, values in used.items()}
            yield joined.format_map(numbers | self._up).split("\n"), centre, (0.0, *axis)

    def curves(self, piece: Object) -> list[Any]:
        """None for any that the user has removed."""
        found = {(c.data_path.removesuffix("."), c.array_index): c for c in drivers.all_on(piece)}
        return [found.get((path, max(index, 0))) for path, index in self.expressions]


def build_pieces(
    tx: Transaction,
    cut: CutMesh,
    builder: MeshBuilder,
    flight: Flight,
    driver_template: DriverTemplate,
    template: Any,
    host: Object,
) -> Job[list[Object]]:
    """The pieces, in no collection yet: copies of a parented template, which is used up."""
    meshes: dict[bytes, Any] = {}
    pieces, count = [], cut.fragments.count
    template.rotation_mode = "AXIS_ANGLE"
    copy_object_looks(cut.source, template)
    name, still, placeholder = template.name, template.copy(), template.data
    try:
        driver_template.add_drivers(template, host)
        courses, curves = driver_template.courses(flight), driver_template.curves(template)
        for index in range(count):
            span, flies = builder.span(index, index + 1), index < cut.flying_count
            shape = b"|".join(array.tobytes() for array in builder.topology(span))
            if shape not in meshes:
                meshes[shape] = builder.blank(name, span)
            origin = flight.centre[index] if flies else np.zeros(3)
            mesh = tx.new(meshes[shape].copy())
            builder.fill(mesh, span, origin, _NO_STRETCH, all_slots=False)
            # Each change to an object queues a notice, and in the background those pile up and
            # slow every later deletion. So only the templates are changed.
            original = template if flies else still
            original.data = mesh
            if flies:
                _aim(template, curves, *next(courses))
            pieces.append(tx.new(original.copy()))
            builder.add_fold(pieces[-1], span, origin, _NO_STRETCH, host)
            if index % _PIECES_PER_STEP == 0:
                yield index / count
    finally:
        bpy.data.batch_remove([template, still, placeholder, *meshes.values()])
    return pieces


def redirect_pieces(
    tx: Transaction, pieces: Sequence[Any], flight: Flight, driver_template: DriverTemplate
) -> Job[None]:
    """New flights for the same pieces. Any that the user has deleted are None."""
    for index, (piece, course) in enumerate(
        zip(pieces, driver_template.courses(flight), strict=False)
    ):
        if piece:
            curves = driver_template.curves(piece)
            expressions = [curve.driver.expression if curve else "" for curve in curves]
            before = expressions, tuple(piece.location), tuple(piece.rotation_axis_angle)
            tx.on_rollback(functools.partial(_aim, piece, curves, *before))
            _aim(piece, curves, *course)
        if index % _PIECES_PER_STEP == 0:
            yield index / len(pieces)


def _aim(
    piece: Any, curves: list[Any], expressions: list[str], location: Any, rotation: Any
) -> None:
    piece.location, piece.rotation_axis_angle = location, rotation
    for curve, expression in zip(curves, expressions, strict=True):
        if curve:
            drivers.set_expression(curve, expression)
