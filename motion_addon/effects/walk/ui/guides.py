"""A walk's guides: its track, footfalls and cues, the capsule, and where it met with trouble."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ....blender.evaluation.prediction import predicted_matrices
from ....core.geometry.vectors import UP, Array
from ....framework import protocols
from ....ui.viewport.shapes import (
    MAX_MARKS,
    MAX_PATHS,
    Anchor,
    Dots,
    Guide,
    Lines,
    Role,
    circles,
    evenly_chosen,
    polylines,
    without_jumps,
)
from ..state import WalkData

_MAX_STEPS = 2000


def guides(effect: WalkData) -> Iterator[Guide]:
    settings, report = effect.settings, effect.state.get("report", {})
    to_feet = -settings.eye_height * UP
    first, last = settings.frame_start, report.get("last_frame", settings.frame_start)
    frames = np.linspace(first, last, min(max(math.ceil(last - first), 2), _MAX_STEPS) + 1)
    eyes = predicted_matrices(effect.scene, settings.obj, frames)[:, :3, 3]
    yield Lines(Role.PATH, without_jumps(eyes + to_feet))
    capsule = _capsule(settings.radius, settings.height) + to_feet
    yield Lines(Role.LIMIT, capsule, Anchor.at(settings.obj), is_upright=True)
    if steps := evenly_chosen(protocols.events(effect), MAX_MARKS):
        yield Dots(Role.MARK, np.array([step.position for step in steps]))
    if cues := [cue["position"] for cue in report.get("cues", ()) if cue]:
        yield Lines(Role.MARK, circles(np.array(cues), UP, settings.radius))
    stops = [*report.get("blocked", ()), *report.get("crushed", ())]
    incidents = [*stops, *report.get("respawns", ())]
    if incidents:
        places = np.array([found["position"] for found in evenly_chosen(incidents, MAX_PATHS)])
        yield Dots(Role.WARNING, places)
        yield Lines(Role.WARNING, circles(places, UP, settings.radius))
    if stops:
        # The outline shows what the body touched, which may be well above the floor.
        outline = _capsule(settings.radius, settings.height)
        outlines = [outline + stop["position"] for stop in evenly_chosen(stops, MAX_PATHS)]
        yield Lines(Role.WARNING, np.concatenate(outlines))


def _capsule(radius: float, height: float) -> Array:
    """The segments of two outlines and two rings, standing on the origin."""
    centres = np.outer([radius, max(height - radius, radius)], UP)
    angles = np.linspace(0.0, np.pi, 13)[:, None]
    outlines = []
    for side in np.eye(3)[:2]:
        cap = radius * (np.cos(angles) * side + np.sin(angles) * UP)
        outlines.append([*(centres[1] + cap), *(centres[0] - cap), centres[1] + cap[0]])
    return np.concatenate([polylines(np.array(outlines)), circles(centres, UP, radius)])
