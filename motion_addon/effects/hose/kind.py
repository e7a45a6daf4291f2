"""The hose effect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...blender import armatures
from ...blender.keys import channels, replace_curves
from ...blender.objects import collections_beside, new_empty, new_object, world_matrix
from ...blender.sampling import Sampler, check_range, matrix_rows
from ...blender.tracing import Aspect, Trace
from ...blender.transaction import Transaction, mark_generated, unmark_generated
from ...core.arrays import Array, norm
from ...core.chain import REACH_TOLERANCE, Chain
from ...core.errors import MotionError
from ...core.fitting import travel_tolerance
from ...core.jobs import Job, portion
from ...core.track import Track
from ...core.transforms import as_matrices
from .. import record
from ..base import Instance, Kind
from ..settings import scene_range_defaults
from ..specs import FARTHEST, object_of
from . import posing, rig
from .settings import HoseSettings

_SLACK = 1.2
_LENGTH_PER_RADIUS = 40


class Hose(Kind[HoseSettings]):
    name = "HOSE"
    icon = "LINK_BLEND"
    settings_type = HoseSettings
    converts_to_keyframes = True
    previews = True

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        values = scene_range_defaults(scene)
        length = given.get("length")
        if length is None:
            span = _widest_span(scene, HoseSettings(**{**values, **given}).resolved(scene))
            length = float(np.clip(_SLACK * span, 1e-3, FARTHEST)) if span > 1e-6 else 1.0
        return {**values, "length": length, "radius": length / _LENGTH_PER_RADIUS}

    def new_host(self, tx: Transaction, scene: Scene, settings: HoseSettings) -> Object:
        anchor = object_of(settings.anchor)
        placeholder = mark_generated(tx.new(bpy.data.armatures.new("Hose")))
        host = new_object(tx, "Hose", placeholder, collections_beside(scene, anchor))
        start = world_matrix(settings.anchor)[:3, 3] if anchor else settings.anchor
        host.location = np.nan_to_num(start, posinf=0.0, neginf=0.0).tolist()
        return host

    def trace(self, effect: Instance[HoseSettings]) -> Trace:
        trace = Trace(effect.scene)
        for place in (effect.host, effect.settings.anchor, effect.settings.target):
            trace.place(place)
        return trace

    def bake(self, tx: Transaction, effect: Instance[HoseSettings]) -> Job[None]:
        _make_ends(tx, effect)
        settings, host = effect.settings, effect.host
        trace = self.trace(effect)
        if (host, "pose") in trace.reads:
            raise MotionError(
                f'An end of "{host.name}" follows the hose itself, which is a cycle. '
                "Clear that parent or constraint."
            )
        ends = yield from portion(_sample_ends(effect, trace), 0.0, 0.4)
        chain = Chain(settings.segments, settings.length, settings.roll)
        first = ends.controls[0, 0]
        plane = posing.start_plane(effect, first)
        track = (
            (yield from portion(chain.follow(ends, plane), 0.4, 1.0)) if trace.animated else None
        )
        old_paths, old_pose = _pose_paths(host), armatures.read_pose(host)
        tx.on_rollback(lambda: armatures.write_pose(host, old_pose))
        rig.build(tx, effect)
        armatures.write_pose(host, posing.pose_for(chain, plane, first))
        paths = _pose_paths(host)
        edges = [0, *range(3, 4 + 4 * settings.segments, 4)]
        keyed = [
            channel
            for (path, bone), start, end in zip(paths.items(), edges, edges[1:], strict=False)
            for channel in (channels(path, track, slice(start, end), bone) if track else ())
        ]
        replace_curves(tx, host, lambda path: path in paths or path in old_paths, keyed)
        effect.state.update(keyed=trace.animated, roll=settings.roll)

    def preview(self, effect: Instance[HoseSettings], graph: Depsgraph) -> None:
        posing.preview(effect, graph)

    def is_intact(self, effect: Instance[HoseSettings]) -> bool:
        return rig.is_whole(effect)

    def outputs(self, effect: Instance[HoseSettings]) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "pose")}

    def to_keyframes(self, tx: Transaction, effect: Instance[HoseSettings]) -> Job[None]:
        """The bones already hold plain keys, so they only have to be handed over."""
        yield 1.0
        animation = effect.host.animation_data
        if animation and animation.action:
            unmark_generated(animation.action)
        record.erase(effect.host)


def _pose_paths(host: Object) -> dict[str, str]:
    """The keyed paths, in the order of a pose's values, each with its bone's name."""
    bones = armatures.chain_bones(host)
    keyed = [
        *((bone, "location") for bone in bones[:1]),
        *((b, "rotation_quaternion") for b in bones),
    ]
    return {bone.path_from_id(name): bone.name for bone, name in keyed}


def _make_ends(tx: Transaction, effect: Instance[HoseSettings]) -> None:
    """An end that was given as a position becomes an empty."""
    collections = collections_beside(effect.scene, effect.host)
    for name, shape in (("anchor", "CUBE"), ("target", "SPHERE")):
        if object_of(effect.settings[name]) is None:
            label, size = f"{effect.host.name} {name.title()}", 3 * effect.settings.radius
            empty = new_empty(tx, label, collections, shape, size)
            empty.location = effect.settings[name]
            made: dict[str, Any] = {name: empty}
            effect.settings = replace(effect.settings, **made)
            effect.set_made("input", [*effect.made("input"), empty])


def _sample_ends(effect: Instance[HoseSettings], trace: Trace) -> Job[Track]:
    settings = effect.settings

    def tolerance(rows: Array) -> Array:
        return np.maximum(travel_tolerance(rows, 0.0), REACH_TOLERANCE * settings.length / 8)

    with Sampler(effect.scene, trace) as sampler:
        probes = [sampler.probe(place) for place in (effect.host, settings.anchor, settings.target)]

        def read(graph: Depsgraph) -> list[float]:
            matrices = as_matrices(np.reshape(matrix_rows(probes, graph), (3, -1)))
            return list(posing.local_ends(*matrices))

        # Half a frame more at each end serves motion blur.
        start, end = settings.frame_start - 0.5, settings.frame_end + 0.5
        return (yield from sampler.track(read, start, end, tolerance))


def _widest_span(scene: Scene, settings: HoseSettings) -> float:
    check_range(settings.frame_start, settings.frame_end)
    ends = settings.anchor, settings.target
    trace = Trace(scene)
    for end in filter(object_of, ends):
        trace.place(end)
    frames = np.unique(np.linspace(settings.frame_start, settings.frame_end, 256).round())
    spans = []
    with Sampler(scene, trace) as sampler:
        probes = [sampler.probe(end) if object_of(end) else None for end in ends]
        for frame in frames.tolist() if trace.animated else frames[:1].tolist():
            graph = sampler.at(frame)
            anchor, target = (
                np.array(matrix_rows([probe], graph)[3::4] if probe else end)
                for probe, end in zip(probes, ends, strict=True)
            )
            if np.isfinite([anchor, target]).all():
                spans.append(float(norm(target - anchor)[0]))
    return max(spans, default=0.0)
