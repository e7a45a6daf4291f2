"""A spring on any keyed number."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation import flatten, library_layers, object_layers, property_layers
from ...blender.animation.horizon import Horizon, for_all_frames
from ...blender.animation.keys import Channel, frames_in_use, replace_curves
from ...blender.data import data_paths
from ...blender.data.objects import collections_beside, delete_objects, new_empty
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler, number_row
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.animation.fitting import travel_tolerance
from ...core.animation.track import Track
from ...core.animation.wraps import Rewriting
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.spring.number_spring import sprung_numbers
from ...core.spring.transform_spring import GOAL_TOLERANCE
from ...framework.protocols import Duplicable, ReadsNames
from ...framework.storage import origin, record
from . import loops
from .base import SpringKind, report_seam, sample_influence, trace_influence
from .inherited import InheritableSpring
from .keyed_values import show_keyed_values
from .settings import SpringSettings
from .springable import require_springable
from .state import SpringData, SpringState

_VALUES = f'["{property_layers.VALUES}"]'


class NumberSpring(
    SpringKind,
    InheritableSpring,
    Duplicable[SpringSettings, SpringState],
    ReadsNames[SpringSettings, SpringState],
):
    def new_host(self, tx: Transaction, scene: Scene, settings: SpringSettings) -> Object:
        require_springable(settings.obj, settings.data_path, None)
        if isinstance(settings.obj, Object):
            return object_layers.new_helper(tx, scene, settings.obj, self.label)
        # There is no object to select, so the host serves as the owner and must be visible.
        name = f"{settings.obj.name} {self.label}"
        return new_empty(tx, name, collections_beside(scene, None), "PLAIN_AXES", 0.3)

    def with_current_names(self, effect: SpringData) -> SpringSettings:
        """When a shape key, a bone or a node is renamed, Blender corrects the driver's path."""
        settings = effect.settings
        if not settings.obj or settings.data_path != effect.state.get("path"):
            return settings
        if origin.is_inherited(effect.host):
            return settings
        data, lead, rest = property_layers.locate(settings.obj, settings.data_path)
        index = data_paths.without_index(rest)[1]
        channels = property_layers.driven_channels(data, effect.host)
        if not channels:
            return settings
        path, _ = channels[0]
        renamed = property_layers.KeyedProperty(data, path, index, is_array=False, lead=lead)
        return replace(settings, data_path=renamed.whole_path)

    def missing_names(self, effect: SpringData) -> dict[str, list[str]]:
        settings = effect.settings
        return {
            "data_path": [] if _number(effect) else [f"{settings.obj.name}: {settings.data_path}"]
        }

    def trace(self, effect: SpringData) -> Trace:
        number = _number(effect)
        trace = Trace(
            effect.scene,
            property_layers.drivers_reading(number.data, effect.host) if number else (),
        )
        trace.add(frames_per_second(effect.scene), scene_range(effect.scene))
        if number:
            trace.add(number.component)
            trace.number(number.data, number.path)
        trace_influence(trace, effect)
        return trace

    def bake(self, tx: Transaction, effect: SpringData) -> Job[None]:
        settings, host = effect.settings, effect.host
        number = require_springable(settings.obj, settings.data_path, host)
        if any(map(property_layers.is_edited, property_layers.drivers_reading(number.data, host))):
            tx.discard(f"your edits of the driver on {number.path}")
        property_layers.detach_edited(tx, number.data, host)
        if not number.keyed_indices():
            replace_curves(tx, host, _VALUES.__eq__, [])
            property_layers.attach(tx, number, host)
            return
        with Sampler(effect.scene, self.trace(effect)) as sampler:
            span = yield from subrange(_span(sampler, effect, number), 0.0, 0.0)
            start, end = span if settings.loop else _baked_range(effect, number)
            unsprung = yield from subrange(_sample(sampler, number, start, end), 0.0, 0.6)
            wraps = _wraps(sampler, number, unsprung)
            influence = yield from subrange(sample_influence(sampler, effect, start, end), 0.6, 0.7)
        spring, fps = settings.spring(), frames_per_second(effect.scene)
        solving = sprung_numbers(unsprung, spring, fps, span, influence, wraps, loop=settings.loop)
        track = yield from subrange(solving, 0.7, 1.0)
        tx.set_custom(host, property_layers.VALUES, [0.0] * (number.keyed_indices()[-1] + 1))
        cycle = "REPEAT_OFFSET" if settings.loop else None
        replace_curves(tx, host, _VALUES.__eq__, _channels(_VALUES, number, track, cycle))
        if self.is_muted(effect):
            tx.on_commit(lambda: self._remove_drivers(effect))
        else:
            property_layers.attach(tx, number, host)
        effect.settings = replace(settings, data_path=number.whole_path)
        effect.state["path"] = number.whole_path
        report_seam(effect, 0.0)

    def is_intact(self, effect: SpringData) -> bool:
        settings = effect.settings
        number = require_springable(settings.obj, settings.data_path, effect.host)
        wanted = [(number.path, index) for index in number.keyed_indices()]
        attached = property_layers.driven_channels(number.data, effect.host)
        return attached == ([] if self.is_muted(effect) else wanted)

    def seal(self, effect: SpringData, seal: Seal) -> None:
        seal.keys(effect.host, _VALUES.__eq__)
        seal.add(len(effect.host.get(property_layers.VALUES, ())))
        if number := _number(effect):
            seal.add(number.keyed_indices())
            attached = property_layers.drivers_reading(number.data, effect.host)
            seal.add(any(curve.mute or property_layers.is_edited(curve) for curve in attached))

    def outputs(self, effect: SpringData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "number")}

    def is_muted(self, effect: SpringData) -> bool:
        return bool(effect.state.get("muted"))

    def set_muted(self, effect: SpringData, muted: bool) -> None:
        if muted:
            self._remove_drivers(effect)
        else:
            settings = effect.settings
            with Transaction() as tx:
                number = require_springable(settings.obj, settings.data_path, effect.host)
                property_layers.attach(tx, number, effect.host)
        effect.state["muted"], effect.state["path"] = muted, effect.settings.data_path
        record.save(effect)

    def duplicate_settings(self, effect: SpringData, users: set[ID]) -> list[SpringSettings]:
        settings, own = effect.settings, _number(effect)
        if own is None:
            return []
        found = []
        for data in property_layers.holders_among(users, effect.host):
            root, lead = data_paths.embedding(data)
            if data == own.data or root.library or not root.users:
                continue
            owner = _object_leading_to(data, settings.data_path)
            rest = property_layers.locate(settings.obj, settings.data_path)[2]
            path = settings.data_path if owner else data_paths.joined(lead, rest)
            found.append(replace(settings, obj=owner or root, data_path=path))
        return found

    def rewire(self, copy: SpringData, old_host: Object) -> None:
        data = property_layers.locate(copy.settings.obj, copy.settings.data_path)[0]
        property_layers.repoint(data, old_host, copy.host)
        copy.state = {**copy.state, "path": copy.settings.data_path, "muted": False}

    def changed_data(self, settings: SpringSettings) -> ID:
        return property_layers.locate(settings.obj, settings.data_path)[0]

    def take_over(self, tx: Transaction, heir: SpringData, source: SpringData) -> None:
        if (number := _number(heir)) and not self.is_muted(heir):
            property_layers.attach(tx, number, heir.host)

    def is_silent(self, source: SpringData, settings: SpringSettings) -> bool:
        paths = self.driver_paths(source, settings)
        return bool(paths) and all(settings.obj.path_resolve(path).mute for path in paths)

    def silence(self, source: SpringData, settings: SpringSettings, players: set[Object]) -> bool:
        return library_layers.switch_off_drivers(self.changed_data(settings), source.host, players)

    def driver_paths(self, source: SpringData, settings: SpringSettings) -> tuple[str, ...]:
        return library_layers.driver_paths(settings.obj, settings.data_path, source.host)

    def let_go(self, tx: Transaction, heir: SpringData, claims: Collection[str]) -> None:
        property_layers.retire(tx, self.changed_data(heir.settings), heir.host)

    def remove(self, effect: SpringData, keep: set[Object]) -> None:
        self._remove_drivers(effect)
        delete_objects([effect.host])

    def to_keyframes(self, tx: Transaction, effect: SpringData) -> Job[None]:
        settings = effect.settings
        number = require_springable(settings.obj, settings.data_path, effect.host)
        flatten.check_nla(number.data)
        trace = Trace(effect.scene)
        trace.number(number.data, number.path)

        def plan(horizon: Horizon) -> Job[list[Channel]]:
            with Sampler(effect.scene, trace) as sampler:
                track = yield from _sample(sampler, number, *horizon.frames)
            return [
                horizon.channel(number.path, index, track, column, "")
                for column, index in enumerate(number.keyed_indices())
            ]

        keyed = yield from for_all_frames(effect.scene, trace, [number.data, effect.host], plan)
        flatten.write_user_keys(tx, number.data, keyed)
        tx.on_commit(lambda: self.remove(effect, set()))

    def _remove_drivers(self, effect: SpringData) -> None:
        for data in property_layers.holders(effect.host):
            show_keyed_values(effect.scene, data, property_layers.detach(data, effect.host))


def _number(effect: SpringData) -> property_layers.KeyedProperty | None:
    settings = effect.settings
    return property_layers.find(settings.obj, settings.data_path) if settings.obj else None


def _object_leading_to(data: ID, data_path: str) -> Object | None:
    """The first object from which the path leads into this data-block."""
    for obj in bpy.data.objects:
        if property_layers.locate(obj, data_path)[0] == data:
            return obj
    return None


def _baked_range(effect: SpringData, number: property_layers.KeyedProperty) -> tuple[int, int]:
    """The driver overrides the user's keys at every frame, so the bake must cover them all."""
    settings = effect.settings
    first, last = scene_range(effect.scene)
    wanted = min(first, settings.frame_start), max(last, settings.frame_end)
    start, end = frames_in_use(wanted, number.data)
    check_range(start, end)
    return start - 1, end + 1


def _sample(
    sampler: Sampler, number: property_layers.KeyedProperty, start: float, end: float
) -> Job[Track]:
    probes = [sampler.number_probe(number.data, number.path_of(i)) for i in number.keyed_indices()]

    def tolerance(rows: Array) -> Array:
        return travel_tolerance(rows, GOAL_TOLERANCE)

    return sampler.track(lambda graph: number_row(probes, graph), start, end, tolerance)


def _span(
    sampler: Sampler, effect: SpringData, number: property_layers.KeyedProperty
) -> Job[tuple[int, int]]:
    """The frames in which the spring acts."""
    settings = effect.settings
    if settings.loop:
        search = loops.frames_to_search(effect)
        track = yield from _sample(sampler, number, search.first, search.last)
        settings = loops.over_cycle_of_numbers(effect, track(search.frames)).settings
        sampler.clear()
    return settings.frame_start, settings.frame_end


def _wraps(
    sampler: Sampler, number: property_layers.KeyedProperty, track: Track
) -> dict[int, Rewriting]:
    """The pieces of the sampled track at whose end it jumps because a rotation wraps around."""
    if not sampler.wrapped_keys:
        return {}
    following = np.vstack([track.controls[1:, 0], track.last])
    jumps = (np.abs(following - track.controls[:, -1]) > track.tolerance).any(axis=1)
    indices = number.keyed_indices()
    found = {}
    for piece in np.flatnonzero(jumps).tolist():
        frame = float(track.frames[piece])
        wrap = sampler.wrapped_keys.rewriting_at(sampler.at(frame), frame, number.data, number.path)
        if wrap:
            found[piece] = Rewriting(wrap.sign[indices], wrap.offset[indices])
    return found


def _channels(
    path: str, number: property_layers.KeyedProperty, track: Track, cycle: str | None
) -> list[Channel]:
    return [
        Channel(path, index, track.keys(column, keep_ends=bool(cycle)), "", cycle)
        for column, index in enumerate(number.keyed_indices())
    ]
