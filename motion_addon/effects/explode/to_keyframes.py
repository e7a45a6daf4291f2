"""Replace the pieces' drivers with keys, worked out from the sliders by the same formula."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import fields, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.animation import drivers
from ...blender.animation.flatten import write_user_keys
from ...blender.animation.horizon import Horizon, for_all_frames
from ...blender.animation.keys import Channel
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
from ...framework.pieces import handover, mesh_edits
from ...framework.pieces.piece_meshes import WHOLE_BELOW
from ...framework.pieces.source_mesh import CutMesh
from . import piece_drivers, placement, sliders
from .flights import local_up
from .outputs import PIECE, by_source
from .piece_drivers import DriverTemplate
from .state import ExplodeData

_ANGLE_TOLERANCE = 2e-4
_COLUMNS = {"location": slice(0, 3), "rotation_axis_angle": slice(3, 4), "scale": slice(4, 7)}
_PROGRESS = f'["{sliders.PROGRESS}"]'


def key_pieces(
    tx: Transaction,
    effect: ExplodeData,
    parts: Sequence[CutMesh],
    flights: Sequence[Flight],
) -> Job[None]:
    style, slots_by_source = effect.settings.style, by_source(effect, PIECE)
    host, trace = effect.host, Trace(effect.scene)
    paths = [sliders.variable(host, letter).path for letter in sliders.VARIABLES]
    for path in paths:
        trace.number(host, path)
    flying = [
        (piece, flight, own, local_up(cut))
        for cut, flight in zip(parts, flights, strict=True)
        for own, piece in enumerate(slots_by_source.get(cut.source, [])[: cut.flying_count])
        if piece
    ]

    def plan(horizon: Horizon) -> Job[tuple[Channel, list[list[Channel]]]]:
        """The keys that fold the pieces' edges in, and each flying piece's own."""
        values = yield from subrange(_slider_track(effect, trace, paths, horizon), 0.0, 0.1)
        folding = yield from subrange(_fold_track(values), 0.1, 0.1)
        key_frames, keyed = _key_frames(values), []
        for index, (_, flight, own, up) in enumerate(flying):
            fitting = _flight_track(values, key_frames, style, flight, own, up)
            track = yield from subrange(nth_of(fitting, index, len(flying)), 0.1, 1.0)
            keyed.append(
                [c for n, cols in _COLUMNS.items() for c in horizon.channels(n, track, cols)]
            )
        return horizon.channel("", 0, folding, 0, ""), keyed

    folding, keyed = yield from subrange(for_all_frames(effect.scene, trace, [host], plan), 0, 0.7)
    for index, ((piece, _, _, up), own_keys) in enumerate(zip(flying, keyed, strict=True)):
        yield 0.7 + 0.3 * index / len(flying)
        _key_flight(tx, piece, DriverTemplate(style, up), own_keys)
    for cut in parts:
        for piece in filter(None, slots_by_source.get(cut.source, [])):
            _key_fold(tx, piece, folding)
            _hand_to_user(tx, effect, piece, cut.source)
    frames, values = folding.keys.points.T
    handover.to_keyframes(tx, effect, frames, values > 0.5)


def _hand_to_user(tx: Transaction, effect: ExplodeData, piece: Any, source: Object) -> None:
    """A plain child of the owner moves just as a piece with the constraint does."""
    if not effect.settings.is_assembly:
        placement.under_owner(effect.host, source).restore(tx, piece)
    tx.set_custom(piece, piece_drivers.STAMP, None)
    tx.set_custom(piece.data, mesh_edits.BUILT, None)
    tx.on_commit(functools.partial(unmark_generated, piece.data))


def _slider_track(
    effect: ExplodeData, trace: Trace, paths: list[str], horizon: Horizon
) -> Job[Track]:
    host, frames = effect.host, horizon.frames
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


def _key_flight(
    tx: Transaction, piece: Any, driver_template: DriverTemplate, keyed: list[Channel]
) -> None:
    """A channel whose driver the user has removed stays theirs."""
    curves = piece_drivers.curves_on(piece)
    driven = driver_template.layout.keys() & curves.keys()
    if keyed := [channel for channel in keyed if (channel.path, channel.index) in driven]:
        write_user_keys(tx, piece, keyed)

    def take_drivers_off() -> None:
        for channel in driver_template.layout:
            piece_drivers.remove_driver(piece, channel)

    tx.on_commit(take_drivers_off)


def _key_fold(tx: Transaction, piece: Any, folding: Channel) -> None:
    keys = piece.data.shape_keys
    for curve in drivers.all_on(keys):
        if curve.driver.variables and curve.driver.variables[0].targets[0].data_path == _PROGRESS:
            write_user_keys(tx, keys, [replace(folding, path=curve.data_path)])
            tx.on_commit(functools.partial(drivers.remove, keys, curve))
