"""The walk over any RNA struct, and over the curves and drivers that animate it."""

from __future__ import annotations

import functools
import re
import zlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection
from typing import Any

import bpy
from bpy.types import ID, Constraint, FCurve, Object, Scene

from ... import compat
from ...data.data_paths import embedding, joined, within_its_id
from ...data.objects import Place
from . import animation, constancy, contents, relevance
from .animation import Players
from .digest import Digest
from .plans import plain, plan_of

_PATH_FROM_SELF = re.compile(r"\bself\.?((?:\.?\w+|\[[^\]]+\])+)")


class Walk(ABC):
    """Hashes properties. A subclass says what it means to depend on an object or other data."""

    def __init__(self, scene: Scene, ignored: Collection[Constraint | FCurve] = ()) -> None:
        self.reads: set[tuple[ID, Any]] = set()
        self.animated = False
        """Whether anything that was read can change with time."""
        self.has_curves = False
        """Whether keys or drivers set anything that was read, if only to a constant."""
        self.needs_scene = False
        """Whether it only evaluates correctly in its own scene."""
        self.scripted = False
        """Whether a driver needs Python, which is off in files that are not trusted."""
        self.ignored = set(ignored)
        """The constraints and drivers that are taken to be switched off."""
        self._digest = Digest()
        self._scene = scene
        self._visit_order: dict[tuple[Any, str], int] = {}
        """The order in which items were first visited, which is hashed in place of their names."""
        self._pending: deque[tuple[Any, str]] = deque()
        self._walking = False
        self._animated: dict[ID, dict[Any, dict[str, Players]]] = {}

    @abstractmethod
    def place(self, place: Place) -> None:
        """Trace the world transform of an object or a bone."""

    @abstractmethod
    def _pointer(self, data: ID, *, with_geometry: bool, bone: str = "") -> None:
        """Trace a data-block that a property points to."""

    def add(self, *values: object) -> None:
        self._digest.add(*values)

    def add_which(self, items: Collection[Any], aspect: str) -> None:
        """Hash which of the items that have been traced are among these, if any is."""
        numbers = (self._visit_order.get((item, aspect)) for item in items)
        if known := sorted(number for number in numbers if number is not None):
            self.add(known)

    def fields(self, struct: Any) -> None:
        """Trace all that counts in a struct, and in the structs within it."""
        self.add(self._struct(struct))

    def number(self, data: ID, path: str) -> None:
        """Trace one property, by a path that may lead into another data-block."""
        self.needs_scene |= isinstance(embedding(data)[0], Scene)
        data, path = within_its_id(data, path)
        self.reads.add((data, "number"))
        whole = animation.ARRAY_INDEX.sub("", path)
        self.add(path.removeprefix(whole))
        if isinstance(data, Scene) and path.startswith(("frame_current", "frame_float")):
            self.add(path)
            return
        try:
            struct, name = animation.key_of(data, whole)
        except ValueError:
            return
        is_posed = isinstance(struct, Object | bpy.types.PoseBone)
        if is_posed and relevance.is_evaluated(struct.bl_rna, name):
            self.add(name)
            bone = "" if struct == data else struct.name
            self._pointer(data, with_geometry=not name.startswith("matrix"), bone=bone)
        else:
            self.add(self._path(data, whole))

    def _visit(self, item: Any, aspect: str) -> None:
        """Have `_walk_<aspect>` called for the item, once."""
        count = len(self._visit_order)
        number = self._visit_order.setdefault((item, aspect), count)
        self._digest.add((number, aspect))
        if number < count:
            return
        self._pending.append((item, aspect))
        # A queue, since a long chain of parents or drivers would exhaust the stack.
        if not self._walking:
            self._walking = True
            while self._pending:
                item, aspect = self._pending.popleft()
                getattr(self, f"_walk_{aspect}")(item)
            self._walking = False

    def _struct(
        self,
        struct: Any,
        only: str = "*",
        skip: str = "",
        *,
        with_geometry: bool = False,
        within: tuple[Any, ...] = (),
    ) -> str:
        """Add the struct's row to the table of its type, and return the name of that type."""
        plan = plan_of(struct.__class__, only, skip)
        row = plan.values(struct)
        if animated := self._curves_of(struct):
            for name in sorted(animated.keys() & plan.places.keys()):
                place = plan.places[name]
                row[place] = self._unanimated(struct, row[place], animated[name])
        within = (*within, struct)
        for name, bone_field in plan.pointers:
            target, bone = getattr(struct, name), getattr(struct, bone_field) if bone_field else ""
            row.append(
                None if target is None else self._member(target, with_geometry, within, bone)
            )
        for name in plan.collections:
            if name == "attributes":
                self._attributes(struct)
                row.append(None)
            else:
                row.append([self._member(m, with_geometry, within) for m in getattr(struct, name)])
        self._digest.rows[plan.table].append(row)
        return plan.table.name

    def _member(
        self, member: Any, with_geometry: bool, within: tuple[Any, ...], bone: str = ""
    ) -> object:
        if isinstance(member, ID):
            self._pointer(member, with_geometry=with_geometry, bone=bone)
            return True
        if member is None or member in within:
            return False
        return self._struct(member, with_geometry=with_geometry, within=within)

    def _attributes(self, geometry: Any) -> None:
        paths = []
        for struct, animated in self._animated_in(geometry.id_data).items():
            for players in animated.values() if struct != geometry else ():
                paths.append(players[0][1].data_path)
                self.add(paths[-1], self._unanimated(struct, None, players))
        for attribute in contents.attribute_values(geometry, paths):
            if attribute.name.startswith(compat.NEWER_ATTRIBUTES):
                self._digest.add_optional("Mesh", attribute.name, zlib.crc32(attribute.values.data))
            else:
                self.add((attribute.name, attribute.domain), attribute.values)

    def _path(self, data: Any, path: str, *, with_geometry: bool = False) -> object:
        """Trace what one property depends on, and return as much of its value as is constant."""
        try:
            value = data.path_resolve(path)
            struct, name = animation.key_of(data, path)
        except ValueError:
            return None
        if isinstance(value, ID):
            self._pointer(value, with_geometry=with_geometry)
            return True
        is_struct = isinstance(struct, bpy.types.bpy_struct)
        players = self._curves_of(struct).get(name) if is_struct else None
        return self._unanimated(struct, plain(value), players) if players else plain(value)

    def _unanimated(self, struct: Any, value: Any, players: Players) -> object:
        """Trace a property's curves, and return its value with None wherever they set it."""
        indices = []
        for player, curve in players:
            indices.append(curve.array_index)
            self._digest.add((player, indices[-1]))
            self._visit(curve, "curve")
            self.animated = self.animated or (player >= 0 and not constancy.is_flat(curve))
        if any(player >= 0 for player, _ in players):
            self._visit(struct.id_data, "nla")
        if not isinstance(value, tuple):
            return None
        return tuple([None if index in indices else item for index, item in enumerate(value)])

    def _animated_in(self, owner: ID) -> dict[Any, dict[str, Players]]:
        found = self._animated.get(owner)
        if found is None:
            found = self._animated[owner] = animation.animated_properties(owner, self.ignored)
        return found

    def _curves_of(self, struct: Any) -> dict[str, Players]:
        return self._animated_in(struct.id_data).get(struct) or {}

    def _walk_curve(self, curve: Any) -> None:
        self.has_curves = True
        self._keys(curve)
        for modifier in curve.modifiers:
            self.fields(modifier)
        if driver := curve.driver:
            self._driver(driver)
            if driver.use_self:
                self._paths_from_self(curve)

    def _keys(self, curve: Any) -> None:
        self.add(*animation.curve_contents(curve))

    def _walk_nla(self, owner: Any) -> None:
        data = owner.animation_data
        self._struct(data, skip="action action_tweak_storage drivers nla_tracks")
        self.animated = self.animated or constancy.is_mixed_over_time(data)
        if data.action_extrapolation != "HOLD" and data.action:
            self.add(data.action.frame_range[:])
        if not data.nla_tracks:
            return
        self.add(any(track.is_solo for track in data.nla_tracks))
        for strip, holder in animation.playing_strips(data):
            self.add(holder)
            self._struct(strip, skip="action fcurves strips influence strip_time")
            keyed = {c.data_path: c for c in strip.fcurves if animation.is_active(c)}
            # Unless these two are set to be animated, Blender writes them on every frame.
            for name, is_set in (
                ("influence", strip.use_animated_influence),
                ("strip_time", strip.use_animated_time),
            ):
                if is_set and name in keyed:
                    self._visit(keyed[name], "curve")
                elif is_set:
                    self.add(self._path(strip, name))

    def _driver(self, driver: Any) -> None:
        self.add((driver.type, driver.expression, driver.use_self))
        if driver.type == "SCRIPTED" and not driver.is_simple_expression:
            self.needs_scene = self.scripted = True
        self.animated = self.animated or constancy.may_read_time(driver)
        for variable in driver.variables:
            kind = variable.type
            self.add((variable.name, kind))
            self.animated |= kind not in constancy.TRACED_VARIABLES
            for target in variable.targets:
                self._struct(target, skip="id id_type data_path bone_target")
                if kind == "CONTEXT_PROP":
                    is_layer = target.context_property == "ACTIVE_VIEW_LAYER"
                    self.number(self._scene, joined("view_layers[0]" * is_layer, target.data_path))
                elif kind == "SINGLE_PROP" and target.id:
                    # Rigs and curves read the same few properties in many drivers.
                    source = target.id, target.data_path
                    self._digest.add_as_before(source, functools.partial(self._variable, *source))
                elif isinstance(target.id, Object):
                    self.place((target.id, target.bone_target))

    def _variable(self, data: ID, path: str) -> None:
        self.animated = self.animated or not constancy.is_traceable(data, path)
        self.number(data, path)

    def _paths_from_self(self, curve: Any) -> None:
        """An expression's `self` is the struct that has the driven property."""
        owner = curve.id_data
        try:
            struct, _ = animation.key_of(owner, curve.data_path)
            head = "" if struct == owner else struct.path_from_id()
        except ValueError:
            return
        for path in _PATH_FROM_SELF.findall(curve.driver.expression):
            self.number(owner, joined(head, path.replace("'", '"')))
