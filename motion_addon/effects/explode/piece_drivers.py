"""The drivers that move a piece, and a stamp on each piece that tells whether they are intact."""

from __future__ import annotations

import functools
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...blender.animation import drivers
from ...blender.animation.driver_formulas import Expression, Formulas, text_of
from ...blender.animation.keys import all_played_curves
from ...blender.transaction import Transaction
from ...core.explode.piece_motion import Sliders, Style, piece_state
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from . import sliders

STAMP = "motion_piece"

Channel: TypeAlias = tuple[str, int]
"""A driver's data path and array index."""
Layout: TypeAlias = dict[Channel, list[str]]
"""The driven channels, each with the names of its driver's variables."""

_LEADING_NUMBER = re.compile(r"\(?(-?\d[\d.]*(?:e[+-]\d+)?)")
_REST_VALUES = {"location": 0.0, "rotation_axis_angle": 0.0, "scale": 1.0}


class Course(NamedTuple):
    """One piece's own part of its drivers."""

    expressions: list[str]
    centre: Sequence[float]
    axis: Sequence[float]


STILL = Course([], (0.0, 0.0, 0.0), (0.0, 1.0, 0.0))
"""The course of the piece that holds the faces that stay."""


class Stamp(NamedTuple):
    """What the last bake wrote to a piece. It is stored as a flat list of numbers."""

    centre: Sequence[float]
    """The piece's origin at rest, in its source's own space."""
    axis: Sequence[float]
    checksum: int
    """Of its drivers' expressions. It is 0 if the piece has none."""

    @classmethod
    def on(cls, piece: Object) -> Stamp | None:
        try:
            x, y, z, *axis, checksum = piece[STAMP].to_list()
        except (KeyError, AttributeError, ValueError):
            return None
        return cls((x, y, z), axis, int(checksum))


class DriverTemplate:
    """The drivers of a piece, with blanks in their expressions for its own numbers."""

    def __init__(self, style: Style, up: Array) -> None:
        maths = Formulas()
        piece = SimpleNamespace(**{f.name: Expression(f"{{{f.name}}}") for f in fields(Flight)})
        now = piece_state(style, Sliders(*map(Expression, sliders.VARIABLES)), piece, maths)
        self.expressions = {(f'["{name}"]', 0): text for name, text in maths.kept.items()}
        for axis in range(3):
            centre, course = (Expression(f"{{{name}{axis}}}") for name in ("centre", "course"))
            place = centre + course * now.travel - Expression(f"{{up{axis}}}") * now.fall
            self.expressions["location", axis] = text_of(place)
            if style.shrink:
                self.expressions["scale", axis] = text_of(now.size)
        self.expressions["rotation_axis_angle", 0] = text_of(now.angle)
        self._up = {f"up{axis}": drivers.number(value) for axis, value in enumerate(up.tolist())}
        self.layout: Layout = {}
        for channel, text in self.expressions.items():
            words = re.findall(r"(?<![{\w])[a-z]+\b", text)
            self.layout[channel] = [n for n in (*sliders.VARIABLES, *maths.kept) if n in words]

    def courses(self, flight: Flight) -> Iterator[Course]:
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
            yield Course(joined.format_map(numbers | self._up).split("\n"), centre, axis)


def curves_on(piece: Object) -> dict[Channel, Any]:
    return {(c.data_path.removesuffix("."), c.array_index): c for c in drivers.all_on(piece)}


def add_driver(piece: Any, host: Object, channel: Channel, names: Sequence[str]) -> Any:
    path, index = channel
    if is_custom(path):
        piece[path[2:-2]] = 0.0
    curve = drivers.drive(piece, path, -1 if is_custom(path) else index, "0")
    for name in names:
        _add_variable(piece, host, curve, name)
    if is_custom(path):
        drivers.wait_for_others(curve)
    return curve


def set_course(piece: Any, curves: Sequence[Any], course: Course, scale: Sequence[float]) -> None:
    """`curves` has None for a channel that the user has keyed instead."""
    # Each write to an object queues a notifier, and in the background those pile up and slow every
    # later deletion. So what the drivers will overwrite anyway is only set on a template.
    if not (piece.users and curves and all(curves)):
        piece.location, piece.rotation_axis_angle[0] = course.centre, 0.0
    if Vector(course.axis)[:] != piece.rotation_axis_angle[1:]:
        piece.rotation_axis_angle[1:] = course.axis
    written = []
    for curve, expression in zip(curves, course.expressions, strict=True):
        if curve:
            drivers.set_expression(curve, expression)
            written.append(expression)
    local = [value / factor for value, factor in zip(course.centre, scale, strict=True)]
    piece[STAMP] = [*local, *piece.rotation_axis_angle[1:], float(_checksum(written))]


def rewrite(
    tx: Transaction,
    piece: Any,
    host: Object,
    layouts: tuple[Layout, Layout],
    course: Course,
    scale: Sequence[float],
) -> bool:
    """Take a piece from the first layout to the second. True if that drops edits of the user's."""
    old, new = layouts
    found = curves_on(piece)
    stamp = Stamp.on(piece)
    before = {channel: found[channel].driver.expression for channel in old if channel in found}
    is_edited = bool(
        stamp and len(before) == len(old) and stamp.checksum != _checksum([*before.values()])
    )
    if old != new or len(before) != len(old):
        taken = (found.keys() & new.keys()) - old.keys()
        is_edited = is_edited or bool(taken)
        before |= {channel: found[channel].driver.expression for channel in taken}
        _change_layout(tx, piece, host, found, layouts)
    if piece.rotation_mode != "AXIS_ANGLE" and not _keyed_channels(piece):
        tx.set(piece, "rotation_mode", "AXIS_ANGLE")
    rest = piece.location[:], piece.rotation_axis_angle[:]

    def undo() -> None:
        piece.location, piece.rotation_axis_angle = rest
        for channel, expression in before.items():
            found[channel].driver.expression = expression
        if stamp:
            piece[STAMP] = [*stamp.centre, *stamp.axis, float(stamp.checksum)]
        else:
            piece.pop(STAMP, None)

    tx.on_rollback(undo)
    set_course(piece, [found.get(channel) for channel in new], course, scale)
    return is_edited


def are_intact(piece: Any, layout: Layout) -> bool:
    """A channel that has the user's keys instead of its driver is theirs."""
    stamp = Stamp.on(piece)
    if stamp is None:
        return False
    found = curves_on(piece)
    present = [found[channel].driver.expression for channel in layout if channel in found]
    if len(present) < len(layout) and layout.keys() - found.keys() - _keyed_channels(piece):
        return False
    is_turned = piece.rotation_mode != "AXIS_ANGLE" or has_lost_its_axis(piece, stamp)
    return stamp.checksum == _checksum(present) and not (is_turned and not _keyed_channels(piece))


def has_lost_its_axis(piece: Any, stamp: Stamp) -> bool:
    """Applying or clearing the rotation does this."""
    return list(piece.rotation_axis_angle[1:]) != stamp.axis


def unstamped_layout(piece: Object, host: Object) -> Layout:
    """The layout of a piece from format 1, which stored none."""
    layout = {}
    for channel, curve in curves_on(piece).items():
        variables = curve.driver.variables
        if variables and all(
            _source_of(piece, host, v.name)
            == drivers.Property(v.targets[0].id, v.targets[0].data_path)
            for v in variables
        ):
            layout[channel] = variables.keys()
    return layout


def rest_origin(piece: Any, scale: Array) -> Array:
    """The origin at rest that the last bake gave a piece, for a source that now has this scale."""
    if stamp := Stamp.on(piece):
        return np.asarray(np.array(stamp.centre) * scale)
    # Format 1 has no stamp, but the expressions of the location start with these numbers.
    centre = list(piece.location)
    for axis in range(3):
        curve = drivers.find(piece, "location", axis)
        if curve and (number := _LEADING_NUMBER.match(curve.driver.expression)):
            centre[axis] = float(number[1])
    return np.array(centre)


def remove_driver(piece: Any, channel: Channel) -> None:
    if curve := curves_on(piece).get(channel):
        drivers.remove(piece, curve)
    if is_custom(channel[0]):
        piece.pop(channel[0][2:-2], None)


def is_custom(path: str) -> bool:
    return path.startswith('["')


def _change_layout(
    tx: Transaction,
    piece: Any,
    host: Object,
    found: dict[Channel, Any],
    layouts: tuple[Layout, Layout],
) -> None:
    """Add drivers and variables now, and to `found`. What is needed no more goes on commit."""
    old, new = layouts
    keyed = _keyed_channels(piece)
    unused_variables = []
    for channel, names in new.items():
        curve = found.get(channel)
        if curve is None and channel not in keyed:
            found[channel] = add_driver(piece, host, channel, names)
            tx.on_rollback(functools.partial(_undrive, piece, channel))
        elif curve and old.get(channel) != names:
            variables = curve.driver.variables
            present = variables.keys()
            unused_variables += [(channel, name) for name in present if name not in names]
            for name in (name for name in names if name not in present):
                added = _add_variable(piece, host, curve, name)
                tx.on_rollback(functools.partial(variables.remove, added))
    unused_channels = [channel for channel in old if channel in found and channel not in new]
    for channel in unused_channels:
        # A later bake in the same transaction may already read this piece.
        found[channel].driver.expression = str(_REST_VALUES.get(channel[0], 0.0))

    def prune() -> None:
        curves = curves_on(piece)
        for channel, name in unused_variables:
            variables = curves[channel].driver.variables
            if name in variables:
                variables.remove(variables[name])
        for channel in unused_channels:
            _undrive(piece, channel)

    tx.on_commit(prune)


def _undrive(piece: Any, channel: Channel) -> None:
    path, index = channel
    remove_driver(piece, channel)
    if path == "scale":
        piece.scale[index] = _REST_VALUES[path]


def _source_of(piece: Object, host: Object, name: str) -> drivers.Property:
    if name in sliders.VARIABLES:
        return sliders.variable(host, name)
    return drivers.Property(piece, f'["{name}"]')


def _add_variable(piece: Object, host: Object, curve: Any, name: str) -> Any:
    source = _source_of(piece, host, name)
    variable = curve.driver.variables.new()
    variable.name = name
    target = variable.targets[0]
    target.id, target.data_path = source.owner, source.path
    return variable


def _keyed_channels(piece: Object) -> set[Channel]:
    return {(curve.data_path, curve.array_index) for curve in all_played_curves(piece)}


def _checksum(expressions: Sequence[str]) -> int:
    return zlib.crc32("\n".join(expressions).encode())
