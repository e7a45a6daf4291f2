"""The plain data that an effect's guides are made of. None of it holds Blender data."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from ...blender.data.objects import Place, object_and_bone
from ...core.animation.transforms import transform_points
from ...core.geometry.vectors import UP, Array, cross, norm, perpendicular, unit

MAX_PATHS = 64
"""Of one effect. More could not be told apart, and would slow the view."""
MAX_MARKS = 500

_CIRCLE_SEGMENTS = 32
# A step this many times as long as both of its neighbours is a jump.
_JUMP_RATIO = 8.0

Item = TypeVar("Item")


class Role(enum.Enum):
    """What a guide means, which gives it its colour and its width."""

    LIMIT = enum.auto()
    """A radius, a reach or a floor."""
    PATH = enum.auto()
    ORDER = enum.auto()
    """When an object starts. The larger its dot, the sooner."""
    MARK = enum.auto()
    """A place where something happens."""
    WARNING = enum.auto()


class Anchor(NamedTuple):
    """An object or a bone that carries a guide along. It is looked up at each redraw."""

    key: tuple[str, str | None]
    """The object's name and library, as `bpy.data.objects` takes them."""
    bone: str = ""

    @classmethod
    def at(cls, place: Place) -> Anchor:
        obj, bone = object_and_bone(place)
        return cls((obj.name, obj.library.filepath if obj.library else None), bone)


@dataclass(frozen=True)
class Lines:
    role: Role
    segments: Array
    """(segments, 2, 3), in the anchor's space, or else in the world's."""
    anchor: Anchor | None = None
    is_upright: bool = False
    """Whether it takes only its position from the anchor."""

    def placed(self, matrix: Array, facing: Array) -> Array:
        if self.is_upright:
            return np.asarray(self.segments + matrix[:3, 3])
        return transform_points(matrix, self.segments) if self.anchor else self.segments


@dataclass(frozen=True)
class Dots:
    """Points, which have the same size on the screen at any distance."""

    role: Role
    points: Array
    anchor: Anchor | None = None
    size: float = 1.0
    """As a multiple of the role's."""

    def placed(self, matrix: Array, facing: Array) -> Array:
        return transform_points(matrix, self.points)


@dataclass(frozen=True)
class Sphere:
    """It is drawn as a circle that faces the view."""

    role: Role
    radius: float
    """In world units, whatever the anchor's scale."""
    anchor: Anchor
    centre: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def placed(self, matrix: Array, facing: Array) -> Array:
        return transform_points(matrix, np.array(self.centre)) + self.radius * facing


@dataclass(frozen=True)
class Floor:
    """A square patch of a level plane, which stays below or above its anchor."""

    height: float
    half_size: float
    anchor: Anchor
    role: Role = Role.LIMIT

    def placed(self, matrix: Array, facing: Array) -> Array:
        rows = np.array([[(-1, y, 0), (1, y, 0)] for y in (-1, -0.5, 0, 0.5, 1)])
        grid = np.concatenate([rows, rows[..., [1, 0, 2]]])
        return np.asarray(self.half_size * grid + [*matrix[:2, 3], self.height])


Guide: TypeAlias = Lines | Dots | Sphere | Floor
"""`placed` gives its world coordinates, from its anchor's matrix and from the segments of a unit
circle that faces the view."""


def evenly_chosen(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, from the first to the last."""
    indices = np.linspace(0, len(items) - 1, min(len(items), limit)).round().astype(int)
    return [items[index] for index in indices.tolist()]


def polylines(points: Array) -> Array:
    """The segments of polylines, whose points run along the last axis but one."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, 3)


def without_jumps(points: Array) -> Array:
    """The segments of one sampled motion, leaving a gap where it jumps to another place."""
    segments = polylines(points)
    lengths = norm(segments[:, 1] - segments[:, 0])[:, 0]
    padded = np.pad(lengths, 1)
    return np.asarray(segments[lengths <= _JUMP_RATIO * np.maximum(padded[:-2], padded[2:])])


def circles(centres: Array, normals: Array, radius: float) -> Array:
    """The segments of a circle around each centre."""
    normals = unit(np.reshape(normals, (-1, 1, 3)), UP)
    first = perpendicular(normals)
    angles = np.linspace(0.0, 2 * np.pi, _CIRCLE_SEGMENTS + 1)[:, None]
    rims = np.cos(angles) * first + np.sin(angles) * cross(normals, first)
    return polylines(np.reshape(centres, (-1, 1, 3)) + radius * rims)
