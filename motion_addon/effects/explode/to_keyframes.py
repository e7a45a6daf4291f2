"""Replace the pieces' drivers with keys, worked out from the sliders by the same formula."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import fields
from types import SimpleNamespace
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.animation import drivers
from ...blender.animation.flatten import write_user_keys
from ...blender.animation.keys import Channel, channels, frames_in_use
from ...blender.data.timeline import check_range, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler, number_row
from ...blender.transaction import Transaction, unmark_generated
from ...core.animation.fitting import fit, scale_tolerance, travel_tolerance
from ...core.animation.layers import TOLERANCE
from ...core.animation.track import Track
from ...core.explode.piece_motion import Sliders, Style, piece_state
from ...core.explode.trajectories import Flight
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of, subrange
from . import mesh_edits, piece_drivers, placement, sliders
from .flights import local_up
from .outputs import PIECE, by_source
from .piece_drivers import DriverTemplate
from .piece_meshes import WHOLE_BELOW
from .source_mesh import CutMesh
from .state import ExplodeData

_ANGLE_TOLERANCE = 2e-4
_PROGRESS = f'["{sliders.PROGRESS}"]'


def key_pieces(
    tx: Transaction,
    effect: ExplodeData,
    parts: Sequence[CutMesh],
    flights: Sequence[Flight],
) -> Job[None]:
    style, slots_by_source = effect.settings.style, by_source(effect, PIECE)
    slots = [piece for cut in parts for piece in slots_by_source[cut.source]]
    values = yield from subrange(_slider_track(effect), 0.0, 0.1)
    folding = yield from subrange(_fold_track(values), 0.1, 0.1)
    key_frames = _key_frames(values)
    pieces = iter(enumerate(slots))
    for cut, flight in zip(parts, flights, strict=True):
        up = local_up(cut)
        driver_template = DriverTemplate(style, up)
        for own, (index, piece) in zip(range(cut.fragments.count), pieces, strict=False):
            if piece and own < cut.flying_count:
                fitting = nth_of(
                    _flight_track(values, key_frames, style, flight, own, up), index, len(slots)
                )
                _key_flight(tx, piece, driver_template, (yield from subrange(fitting, 0.1, 1.0)))
            if piece:
                _key_fold(tx, piece, folding)
                _hand_to_user(tx, effect, piece, cut.source)


def _hand_to_user(tx: Transaction, effect: ExplodeData, piece: Any, source: Object) -> None:
    """A plain child of the owner moves just as a piece with the constraint does."""
    if not effect.settings.is_assembly:
        placement.under_owner(effect.host, source).restore(tx, piece)
    tx.set_custom(piece, piece_drivers.STAMP, None)
    tx.set_custom(piece.data, mesh_edits.BUILT, None)
    tx.on_commit(functools.partial(unmark_generated, piece.data))


def _slider_track(effect: ExplodeData) -> Job[Track]:
    host, trace = effect.host, Trace(effect.scene)
    paths = [sliders.variable(host, letter).path for letter in sliders.VARIABLES]
    for path in paths:
        trace.number(host, path)
    frames = frames_in_use(scene_range(effect.scene), host)
    check_range(*frames)
    with Sampler(effect.scene, trace) as sampler:
        probes = [sampler.number_probe(host, path) for path in paths]
        sampling = sampler.track(
            lambda graph: number_row(probes, graph), *frames, lambda r: scale_tolerance(r, 1e-5)
        )
        return (yield from sampling)


def _key_frames(values: Track) -> Array:
    """The frames that border on a change of the sliders. Elsewhere no piece needs a key."""
    moves = np.ptp(values.controls, axis=1).any(axis=1)
    moves |= (np.vstack([values.controls[1:, 0], values.last]) != values.controls[:, 3]).any(axis=1)
    return np.asarray(values.frames[np.append(True, moves) | np.append(moves, True)])


def _flight_track(
    values: Track, key_frames: Array, style: Style, flight: Flight, index: int, up: Array
) -> Job[Track]:
    """A track of seven columns: the location, the angle and the scale."""
    piece = SimpleNamespace(**{f.name: getattr(flight, f.name)[index] for f in fields(Flight)})

    def motion(frames: Array) -> Array:
        now = piece_state(style, Sliders(*values(frames).T), piece)
        travel, fall, angle, size = (np.broadcast_to(v, len(frames))[:, None] for v in now)
        return np.hstack([piece.centre + travel * piece.course - fall * up, angle, *[size] * 3])

    def tolerance(rows: Array) -> Array:
        return np.append(travel_tolerance(rows[:, :3], TOLERANCE), [_ANGLE_TOLERANCE] * 4)

    return fit(motion, key_frames, tolerance)


def _fold_track(values: Track) -> Job[Track]:
    def motion(frames: Array) -> Array:
        return np.asarray(np.abs(values(frames)[:, :1]) < WHOLE_BELOW, dtype=float)

    return fit(motion, _key_frames(values), lambda _: np.array([1e-3]))


def _key_flight(tx: Transaction, piece: Any, driver_template: DriverTemplate, track: Track) -> None:
    """A channel whose driver the user has removed stays theirs."""
    curves = piece_drivers.curves_on(piece)
    driven = driver_template.layout.keys() & curves.keys()
    keyed = [
        *channels("location", track, slice(0, 3)),
        *channels("rotation_axis_angle", track, slice(3, 4)),
        *channels("scale", track, slice(4, 7)),
    ]
    if keyed := [channel for channel in keyed if (channel.path, channel.index) in driven]:
        write_user_keys(tx, piece, keyed)

    def take_drivers_off() -> None:
        for channel in driver_template.layout:
            piece_drivers.remove_driver(piece, channel)

    tx.on_commit(take_drivers_off)


def _key_fold(tx: Transaction, piece: Any, track: Track) -> None:
    keys = piece.data.shape_keys
    for curve in drivers.all_on(keys):
        if curve.driver.variables and curve.driver.variables[0].targets[0].data_path == _PROGRESS:
            write_user_keys(tx, keys, [Channel(curve.data_path, 0, track.keys(0), "")])
            tx.on_commit(functools.partial(drivers.remove, keys, curve))
