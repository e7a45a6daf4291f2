"""Keep the layers that a trace ignores out of an evaluation.

They are switched off in the dependency graph's own copies of the data. The user's data does not
change, so a job may pause in the middle of sampling.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bpy.types import ID, Constraint, Depsgraph, FCurve, Object

from ...core.jobs import unpausable
from .. import compat
from ..animation import drivers, object_layers, property_layers
from ..data import data_paths

# A custom property of a copy. It is gone when Blender has copied the data anew.
_MARK = "motion_left_out"


class LeftOut:
    def __init__(self, ignored: Collection[Any], *, in_copies: bool) -> None:
        """Without `in_copies`, all is done to the originals, as the user's own scene needs."""
        self._original_constraints: list[Any] = []
        self._original_drivers: list[Any] = []
        self._constraints: dict[Object, list[tuple[str, int]]] = {}
        """By object: the bone's name, if any, and the place on the stack."""
        self._drivers: dict[tuple[ID, str], list[int]] = {}
        """By the result of `data_paths.embedding`: the places among the drivers."""
        self._evaluated: list[Object] | None = None
        """Those of the constraints' objects that the graph has, if that is known."""
        constraints = {layer for layer in ignored if isinstance(layer, Constraint)}
        curves: list[Any] = [layer for layer in ignored if isinstance(layer, FCurve)]
        if not in_copies:
            self._original_constraints, self._original_drivers = list(constraints), curves
            return
        self._locate(constraints)
        for curve in curves:
            places = self._drivers.setdefault(data_paths.embedding(curve.id_data), [])
            places.append(drivers.all_on(curve.id_data).index(curve))

    def _locate(self, constraints: set[Any]) -> None:
        @functools.cache
        def is_keyed(helper: Object) -> bool:
            return bool(compat.played_curves(helper.animation_data))

        for obj in {constraint.id_data for constraint in constraints}:
            for bone, holder in [("", obj), *(obj.pose.bones.items() if obj.pose else ())]:
                stack = holder.constraints[:]
                places = [place for place, c in enumerate(stack) if c in constraints]
                if not places:
                    continue
                # A change to a copy only shows if a new frame makes Blender run its stack again.
                if any(object_layers.is_layer(c) and is_keyed(c.target) for c in stack):
                    self._constraints.setdefault(obj, []).extend((bone, p) for p in places)
                else:
                    self._original_constraints += [stack[place] for place in places]

    @contextmanager
    def from_originals(self) -> Iterator[None]:
        """Switch off what cannot be switched off in copies. Only that makes a job unpausable."""
        played = {
            (curve.id_data, curve.driver.variables[0].targets[0].id)
            for curve in self._original_drivers
        }
        with ExitStack() as stack:
            stack.enter_context(object_layers.muted(self._original_constraints))
            for data, helper in played:
                stack.enter_context(unpausable())
                stack.enter_context(property_layers.detached(data, helper))
            yield

    def expect_more_objects(self) -> None:
        """To be called when something is added to the graph."""
        self._evaluated = None

    def from_copies(self, graph: Depsgraph) -> bool:
        """Returns whether any copy was new, in which case the frame must be evaluated again."""
        found_new = False
        # A move has thousands of objects, and samples a few at a time.
        if self._evaluated is None:
            self._evaluated = [o for o in self._constraints if o.evaluated_get(graph) != o]
        for obj in self._evaluated:
            if copy := _new_copy(obj, graph):
                found_new, places = True, self._constraints[obj]
                _switch_off([(copy.pose.bones[b] if b else copy).constraints[p] for b, p in places])
        for (root, lead), indices in self._drivers.items():
            if copy := _new_copy(root, graph, lead):
                found_new = True
                for index in indices:
                    curve = copy.animation_data.drivers[index]
                    # Muting is not enough: see `drivers.park`.
                    curve.mute, curve.data_path = True, ""
        return found_new


def _new_copy(data: ID, graph: Depsgraph, lead: str = "") -> Any:
    """The graph's copy of the data, unless this has returned that copy before."""
    copy: Any = data.evaluated_get(graph)
    if lead:
        copy = copy.path_resolve(lead)
    # What the graph does not evaluate comes back as the user's original.
    if copy.original == copy or _MARK in copy:
        return None
    copy[_MARK] = True
    return copy


def _switch_off(constraints: list[Any]) -> None:
    for curve in object_layers.switching_curves(constraints):
        if curve.id_data.is_evaluated:
            curve.mute = True
    for constraint in constraints:
        constraint.enabled = False
