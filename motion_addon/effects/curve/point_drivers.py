"""Drivers that keep a curve on its control objects.

Hooks would also carry each object's rotation and scale into the curve. These drivers read only
world positions, and transform them into the curve's local space. Intermediate results, such as the
inverse of the curve's matrix, are passed on through custom properties of the curve data.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from bpy.types import Curve, Object

from ...blender.animation.drivers import (
    Property,
    WorldPosition,
    all_on,
    drive,
    find,
    number,
    wait_for_others,
)
from ...blender.data.objects import object_and_bone
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.bezier import SHORTEST_SPAN
from ...core.geometry.vectors import Array
from ...framework.declarations.specs import object_of
from .settings import CurveSettings

POINT_VECTORS = ("co", "handle_left", "handle_right")
POINT_VECTOR_PATH = re.compile(
    rf"splines\[0\]\.bezier_points\[(?P<knot>\d+)\]\.(?P<name>{'|'.join(POINT_VECTORS)})"
)

_PREFIX = "motion_"
_OWN_PATH = f'["{_PREFIX}'
_INVERSE = _PREFIX + "inverse"
_DETERMINANT = _PREFIX + "determinant"
_GATE = _PREFIX + "gate"


def clear(curve: Any) -> None:
    """Take the drivers and their properties off the curve data. The user's own stay."""
    names = [name for name in curve.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
    for driver in all_on(curve):
        if driver.data_path.startswith(_OWN_PATH) or _sets_a_point(driver):
            curve.animation_data.drivers.remove(driver)
    for name in names:
        del curve[name]


def on_points(curve: Any) -> list[Any]:
    """The bake's drivers on the first spline."""
    return [d for d in all_on(curve) if POINT_VECTOR_PATH.match(d.data_path) and _sets_a_point(d)]


def followed(curve: Any) -> list[Object | None]:
    """The objects that the drivers read, in the order of the points."""
    return [
        _first_target(driver)
        for driver in all_on(curve)
        if driver.data_path.startswith(f"{_OWN_PATH}point") and driver.array_index == 0
    ]


def space_object(curve: Any) -> Object | None:
    """The object into whose space the drivers bring the points."""
    driver = find(curve, f'["{_DETERMINANT}"]')
    return _first_target(driver) if driver else None


def seal_drivers(curve: Any, seal: Seal) -> None:
    """The drivers, and the plain positions that they read."""
    point_paths = {driver.data_path for driver in on_points(curve)}
    seal.drivers(curve, lambda path: path.startswith(_OWN_PATH) or path in point_paths)
    driven = {driver.data_path for driver in all_on(curve)}
    for name in sorted(curve.keys()):
        if name.startswith(f"{_PREFIX}point") and f'["{name}"]' not in driven:
            seal.add(np.array(curve[name], dtype=np.float32))


def _first_target(driver: Any) -> Object | None:
    return next((variable.targets[0].id for variable in driver.driver.variables), None)


def _sets_a_point(driver: Any) -> bool:
    """Whether it is one of the bake's, which all read the curve's custom properties."""
    targets = (variable.targets[0] for variable in driver.driver.variables)
    reads_own = any(isinstance(t.id, Curve) and t.data_path.startswith(_OWN_PATH) for t in targets)
    return reads_own and ".bezier_points[" in driver.data_path


class DriverBuilder:
    """Writes the conversions of `core.bezier` as driver expressions."""

    def __init__(self, host: Object, curve: Any, settings: CurveSettings) -> None:
        self._host = host
        self._curve = curve
        self._settings = settings
        self._count = len(settings.points)

    def build(self, tx: Transaction, local_points: Array, is_fixed: Array) -> None:
        """Vectors that are fixed get no driver, so that the user can move them in Edit Mode."""
        users_own = {(d.data_path, d.array_index): d for d in all_on(self._curve)}
        self._gate()
        self._invert_matrix()
        for index, link in enumerate(self._settings.points):
            self._point(index, link, local_points[index])
        if self._settings.kind == "SMOOTH":
            for index in range(self._count if self._settings.cyclic else self._count - 1):
                self._span(index)
        conversions = {
            "SMOOTH": self._smooth,
            "QUADRATIC": self._quadratic,
            "CUBIC": self._cubic,
            "HERMITE": self._hermite,
        }
        convert = conversions[self._settings.kind]
        for knot in range(len(self._curve.splines[0].bezier_points)):
            for axis in range(3):
                expressions, variables = convert(knot, axis)
                for vector, (name, text) in enumerate(zip(POINT_VECTORS, expressions, strict=True)):
                    if is_fixed[knot, vector, axis]:
                        continue
                    path = f"splines[0].bezier_points[{knot}].{name}"
                    if (path, axis) in users_own:
                        tx.discard(f'your driver on a point of "{self._host.name}"')
                        self._curve.animation_data.drivers.remove(users_own[path, axis])
                    used = {key: value for key, value in variables.items() if key in text}
                    drive(self._curve, path, axis, text, **used)

    # Each conversion gives a knot's position, left handle and right handle along one axis.
    # P is the knot's point, A and B are the points before and after it, and S and T are the spans
    # to those. Variables are capitals, so that a text search tells which an expression uses.

    def _quadratic(self, knot: int, axis: int) -> tuple[list[str], dict[str, Property]]:
        left, right = self._mirrored_at_ends(2 * knot, "(P+2*A)/3", "(P+2*B)/3")
        return ["P", left, right], self._neighbours(2 * knot, axis)

    def _cubic(self, knot: int, axis: int) -> tuple[list[str], dict[str, Property]]:
        return ["P", *self._mirrored_at_ends(3 * knot, "A", "B")], self._neighbours(3 * knot, axis)

    def _hermite(self, knot: int, axis: int) -> tuple[list[str], dict[str, Property]]:
        third = np.array(self._settings.tangents[knot]) / 3
        variables = {"P": self._read(f"point_{knot}", axis)}
        handle = number(third[axis])
        if object_of(self._settings.points[knot]):
            variables |= self._inverse_row(axis)
            handle = f"(I*{number(third[0])}+J*{number(third[1])}+K*{number(third[2])})"
        return ["P", f"P-{handle}", f"P+{handle}"], variables

    def _smooth(self, knot: int, axis: int) -> tuple[list[str], dict[str, Property]]:
        cyclic = self._settings.cyclic
        last = self._count - 1
        if not cyclic and last == 1:
            sides = self._mirrored_at_ends(knot, "(2*P+A)/3", "(2*P+B)/3")
            return ["P", *sides], self._neighbours(knot, axis)
        middle = knot if cyclic else min(max(knot, 1), last - 1)
        variables = self._neighbours(middle, axis)
        variables["S"] = self._read(f"span_{(middle - 1) % self._count}")
        variables["T"] = self._read(f"span_{middle}")
        velocity = "((P-A)*T/S+(B-P)*S/T)/(S+T)"
        left, right = f"P-{velocity}*S/3", f"P+{velocity}*T/3"
        if knot < middle:
            return ["A", f"(3*A-({left}))/2", f"(A+{left})/2"], variables
        if knot > middle:
            return ["B", f"(B+{right})/2", f"(3*B-({right}))/2"], variables
        return ["P", left, right], variables

    def _mirrored_at_ends(self, point: int, left: str, right: str) -> tuple[str, str]:
        if not self._settings.cyclic and point == 0:
            return f"2*P-{right}", right
        if not self._settings.cyclic and point == self._count - 1:
            return left, f"2*P-{left}"
        return left, right

    def _neighbours(self, point: int, axis: int) -> dict[str, Property]:
        indices = {"A": point - 1, "P": point, "B": point + 1}
        return {key: self._read(f"point_{i % self._count}", axis) for key, i in indices.items()}

    def _read(self, name: str, index: int | None = None) -> Property:
        return Property(
            self._curve, f'["{_PREFIX}{name}"]' + ("" if index is None else f"[{index}]")
        )

    def _matrix(self, row: int, column: int) -> Property:
        # A data path reaches Blender's matrices column first.
        return Property(self._host, f"matrix_world[{column}][{row}]")

    def _inverse_row(self, row: int) -> dict[str, Property]:
        return {key: self._read("inverse", 3 * row + i) for i, key in enumerate("IJK")}

    def _gate(self) -> None:
        """Add a driver that the others read, so that they run after it. Its value is not used."""
        self._curve[_GATE] = 1.0
        wait_for_others(drive(self._curve, f'["{_GATE}"]', -1, "1"))

    def _invert_matrix(self) -> None:
        """Invert the curve's 3x3 world matrix by Cramer's rule.

        The division is guarded, because Blender disables a driver that has once divided by zero.
        """
        self._curve[_DETERMINANT] = 1.0
        self._curve[_INVERSE] = np.eye(3).ravel().tolist()
        cells = {key: self._matrix(*divmod(i, 3)) for i, key in enumerate("abcdefghi")}
        determinant = "a*(e*i-f*h)-b*(d*i-f*g)+c*(d*h-e*g)"
        drive(self._curve, f'["{_DETERMINANT}"]', -1, determinant, **cells, gate=self._read("gate"))
        for index in range(9):
            row, column = divmod(index, 3)
            minor = {
                key: self._matrix((column + down) % 3, (row + across) % 3)
                for key, (down, across) in zip(
                    "abcd", ((1, 1), (1, 2), (2, 1), (2, 2)), strict=True
                )
            }
            minor["D"] = self._read("determinant")
            drive(self._curve, f'["{_INVERSE}"]', index, "(a*d-b*c)/D if D else 0", **minor)

    def _point(self, index: int, link: Any, local: Array) -> None:
        name = f"{_PREFIX}point_{index}"
        self._curve[name] = local.tolist()
        if object_of(link) is None:
            return
        world = {key: WorldPosition(*object_and_bone(link), i) for i, key in enumerate("xyz")}
        origin = {key: self._matrix(i, 3) for i, key in enumerate("uvw")}
        for axis in range(3):
            variables: dict[str, Any] = {**world, **origin, **self._inverse_row(axis)}
            drive(self._curve, f'["{name}"]', axis, "I*(x-u)+J*(y-v)+K*(z-w)", **variables)

    def _span(self, index: int) -> None:
        """The centripetal knot interval: the root of the world distance to the next point."""
        name = f"{_PREFIX}span_{index}"
        self._curve[name] = 1.0
        variables = {key: self._matrix(*divmod(i, 3)) for i, key in enumerate("abcdefghi")}
        for keys, point in (("uvw", index), ("xyz", (index + 1) % self._count)):
            variables |= {key: self._read(f"point_{point}", axis) for axis, key in enumerate(keys)}
        squares = "+".join(
            f"pow({a}*(x-u)+{b}*(y-v)+{c}*(z-w),2)" for a, b, c in ("abc", "def", "ghi")
        )
        expression = f"max(pow({squares},0.25),{SHORTEST_SPAN})"
        drive(self._curve, f'["{name}"]', -1, expression, **variables, gate=self._read("gate"))
