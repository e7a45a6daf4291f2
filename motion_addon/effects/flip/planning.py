"""Fit the layers of a flip. Objects that stand still and are alike share one fit."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...blender.data.timeline import check_range
from ...blender.evaluation.sampling import Sampler
from ...core.animation.compression import KeyBudget
from ...core.animation.fitting import whole_frames
from ...core.animation.layers import DelayedLayer, Layer
from ...core.animation.track import Track
from ...core.animation.transforms import (
    HIDDEN,
    MATRIX_CHANNELS,
    as_matrices,
    axes_and_lengths,
    matrix_tolerance,
    transform_points,
)
from ...core.errors import MotionError
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of
from ...core.moves.flip import FlipParams, flip_layer, long_axis


class Plan(NamedTuple):
    layer: Layer
    middle: Array
    """The point that the object has turned about, in world space."""


class Planner:
    def __init__(self, axis: str, packet: Boxes | None, budget: KeyBudget, starts: Array) -> None:
        self._axis = axis
        self._packet = packet
        self._budget = budget
        # Fitting at the largest frame number allows for the coarsest float32 rounding of the keys.
        self._latest = float(math.ceil(np.abs(starts).max()))
        self._fitted: dict[Hashable, Plan] = {}

    def moving(self, sampler: Sampler, card: Object, params: FlipParams) -> Job[Plan]:
        sampler.clear()
        sampling = sampler.fit(sampler.places([card]), *keyed_span(params), matrix_tolerance)
        world = yield from nth_of(sampling, 0, 2)
        return (yield from nth_of(self._fit(card, world, params), 1, 2))

    def still(self, card: Object, matrix: Array, params: FlipParams) -> Job[Plan]:
        assert params.span
        start, end = params.span
        delay = self._delay(start, params)
        span = round(start - delay, 9), round(end - delay, 9)
        # Where an object stands makes no difference to its layer, unless it is part of a packet.
        origin = np.zeros(3) if self._packet else matrix[:3, 3]
        row = matrix[:3].copy()
        row[:, 3] -= origin
        shape = row.tobytes(), params.centre.tobytes(), params.half_size.tobytes()
        key = *shape, span, params.sway, params.swap, params.was_hidden
        if known := self._fitted.get(key):
            return Plan(DelayedLayer.of(known.layer, delay, end), known.middle + origin)
        params = replace(params, span=span)
        world = _standing(row.ravel(), whole_frames(*keyed_span(params)))
        layer, middle = self._fitted[key] = yield from self._fit(card, world, params)
        return Plan(Layer(layer.mix, layer.track.delayed(delay), end=end), middle + origin)

    def _delay(self, start: float, params: FlipParams) -> float:
        """How much later than its fit the flip takes place."""
        if params.sway:
            return 0.0
        # The two sides of a swap must jump at the same key, even if only one stands still.
        return (math.floor(start) if params.swap else start) - self._latest

    def _fit(self, card: Object, world: Track, params: FlipParams) -> Job[Plan]:
        """Fill in the axis, and the box of a packet, and fit the layer."""
        assert params.span
        start, end = params.span
        grid = world.grid
        matrices = as_matrices(world(np.array([start, *grid[(grid > start) & (grid < end)], end])))
        matrices[:, :3, :3] /= HIDDEN if params.was_hidden else 1.0
        _, scales = axes_and_lengths(matrices)
        if scales.min() < 1e-9:
            raise MotionError(f'"{card.name}" has a scale of 0 during the flip. Give it some size.')
        size = params.half_size * scales[0]
        if self._packet:
            params, size = _about_packet(params, self._packet, matrices[0])
        axis = long_axis(size) if self._axis == "AUTO" else "XYZ".index(self._axis)
        layer = yield from flip_layer(world, replace(params, axis=axis))
        return Plan(self._budget.fitted(layer), transform_points(matrices[-1], params.centre))


def keyed_span(params: FlipParams) -> tuple[float, float]:
    """The frames of the turn and of any sway."""
    frames = [*(params.span or ()), *(params.sway.span if params.sway else ())]
    check_range(min(frames), max(frames))
    return min(frames), max(frames)


def _standing(row: Array, cuts: Array) -> Track:
    controls = np.broadcast_to(row, (len(cuts) - 1, 4, MATRIX_CHANNELS))
    return Track(cuts, controls, row, matrix_tolerance(row[None]))


def _about_packet(params: FlipParams, packet: Boxes, matrix: Array) -> tuple[FlipParams, Array]:
    """Use one box around all the cards, on the first card's axes. Also returns that card's size."""
    axes, inverse = packet.axes[0], np.linalg.inv(matrix)
    low = np.array([packet.lowest(axis).min() for axis in axes])
    high = -np.array([packet.lowest(-axis).min() for axis in axes])
    centre = transform_points(inverse, np.linalg.solve(axes, (low + high) / 2))
    params = replace(
        params, centre=centre, half_size=(high - low) / 2, box_axes=inverse[:3, :3] @ axes.T
    )
    return params, np.linalg.norm(packet.edges[0], axis=1)
