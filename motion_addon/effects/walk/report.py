"""What happened in a take: its events, its report, and the panel's sentences about it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...blender.animation.keys import all_played_curves
from ...blender.data.timeline import frames_per_second, scene_range
from ...core.geometry.polyline import link_lengths
from ...core.walk.controller import STEP
from ...core.walk.director import Director
from ...core.walk.take import Pilot, Take, WalkEvent
from ...framework.notes import listed_frames
from .directing import progress_of
from .start import Start
from .state import Incident, WalkData, WalkReport

_MAX_PROGRESS_ROWS = 500


def store_report(
    effect: WalkData, take: Take, pilot: Pilot, start: Start, cue_times: Mapping[int, float]
) -> None:
    first, fps = effect.settings.frame_start, frames_per_second(effect.scene)

    def frame(seconds: float) -> float:
        return round(first + seconds * fps, 4)

    def incidents(events: list[WalkEvent]) -> list[Incident]:
        return [
            {"frame": frame(event.seconds), "position": _rounded(event.point)} for event in events
        ]

    effect.state["events"] = [
        [event.name, frame(event.seconds), *_rounded(event.point), *_rounded(event.normal)]
        for event in take.named("FOOTFALL", "LANDING")
    ]
    blocked = incidents(take.named("BLOCKED"))
    cues: list[Incident | None] = [None] * len(effect.settings.cues)
    last_row = len(take.feet) - 1
    for index, seconds in cue_times.items():
        feet = take.feet[min(round(seconds / STEP), last_row)]
        cues[index] = {"frame": frame(seconds), "position": _rounded(feet)}
    rows = np.linspace(0, last_row, min(last_row + 1, _MAX_PROGRESS_ROWS)).round().astype(int)
    progress = np.column_stack([first + rows * STEP * fps, progress_of(take, pilot)[rows]])
    report: WalkReport = {
        "last_frame": frame(take.seconds),
        "distance": round(
            sum(link_lengths(take.feet[life, :2]).sum() for life in take.continuous_ranges), 5
        ),
        "start_shift": round(math.dist(take.feet[0, :2], start.eye[:2]), 5),
        "respawns": incidents(take.named("RESPAWN")),
        "crushed": incidents(take.named("CRUSHED")),
        "cues": cues,
        "progress": progress.round(4).tolist(),
    }
    if isinstance(pilot, Director):
        report["is_waiting"] = pilot.is_waiting
        report["arrived"] = pilot.has_arrived
        if pilot.is_blocked and not blocked:
            blocked = incidents([WalkEvent("BLOCKED", take.seconds, tuple(take.feet[-1]))])
        report["is_stuck"] = pilot.is_blocked
    report["blocked"] = blocked
    effect.state["report"] = report


def notes_on(effect: WalkData) -> list[str]:
    report = effect.state.get("report", {})
    eye = effect.settings.obj
    notes = []
    if shift := report.get("start_shift"):
        notes.append(f"It would start in a wall, so it starts {shift:.2g} units away.")
    if blocked := report.get("blocked"):
        x, y, z = blocked[-1]["position"]
        notes.append(f"It is blocked at {_frames(blocked)}, last at ({x:.2f}, {y:.2f}, {z:.2f}).")
    if respawns := report.get("respawns"):
        notes.append(f"It falls out of the level, and respawns at {_frames(respawns)}.")
    if crushed := report.get("crushed"):
        x, y, z = crushed[-1]["position"]
        notes.append(
            f"It is crushed at {_frames(crushed)}, last at ({x:.2f}, {y:.2f}, {z:.2f}). It stands "
            "there while the moving part passes through it."
        )
    if missed := [str(i + 1) for i, began in enumerate(report.get("cues", ())) if began is None]:
        notes.append(f"It does not get to {'cues' if missed[1:] else 'cue'} {', '.join(missed)}.")
    if report.get("is_waiting"):
        notes.append("It is still waiting for a door or a lift when the take ends.")
    elif not report.get("arrived", True) and not report["is_stuck"]:
        notes.append("The take ends before the path does. Lengthen it, or raise the speed.")
    if report.get("last_frame", -math.inf) > scene_range(effect.scene)[1] + 1:
        last = math.ceil(report["last_frame"])
        notes.append(f"The take goes on after the scene's end, until frame {last}.")
    paths = {curve.data_path for curve in all_played_curves(eye) if len(curve.keyframe_points) > 1}
    if "location" in paths:
        notes.append("The eye's own keys are added to the walk, and do not collide.")
    return notes


def _frames(incidents: list[Incident]) -> str:
    frames = [round(incident["frame"]) for incident in incidents]
    return listed_frames([[frame, frame] for frame in frames])


def _rounded(point: Any) -> list[float]:
    return list(np.round(point, 5).tolist())
