"""What a bake measures of a hose's run, and the notes that say it."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...core.geometry.vectors import Array, norm
from ...core.hose.rigid_links import FOLDED, STRETCH_SHOWS
from ...core.hose.stepping import Run
from ...core.physics.timesteps import Steps
from ...framework.notes import listed_frames, listed_names, seam_notes
from . import keyed_length, partners
from .ends import Ends
from .settings import HoseSettings
from .state import HoseData, HoseReport

# A chain whose tip is farther from the target than this fraction of its length has missed it.
_MAX_MISS = 1e-3
# The fewest links that a winch leaves out beyond its route, and a little more.
_LAST_LINKS = 1.6


def report_on(ends: Ends, run: Run, steps: Steps) -> HoseReport:
    settings = ends.settings
    report: HoseReport = {"seam": run.seam, "open": run.is_open} if settings.loop else {}
    if settings.mode == "ROPE":
        stretch = run.links.stretch.mean(axis=1)
        if ends.paid_out is not None:
            stretch = _winched_stretch(ends, stretch, report, steps)
        report["taut"] = _ranges(stretch > 1, settings, steps)
        report["stretch"] = max(float(stretch.max() - 1), 0.0)
    elif settings.mode == "CHAIN":
        misses = norm(run.links.joints[:, -1] - ends.positions[:, -1])[:, 0]
        report["short"] = _ranges(misses > _MAX_MISS * settings.length, settings, steps)
    return report


def frame_ranges(frames: Collection[int], settings: HoseSettings) -> list[list[int]]:
    """The first and last frame of each run of these, within the range."""
    flags = np.isin(np.arange(settings.frame_start, settings.frame_end + 1), list(frames))
    edges = np.flatnonzero(np.diff(np.pad(flags, 1))).reshape(-1, 2)
    return list((settings.frame_start + edges - [0, 1]).tolist())


def notes_on(effect: HoseData) -> list[str]:
    report, settings, notes = effect.state.get("report", {}), effect.settings, []
    if report.get("blocked"):
        notes.append("It starts through a collider. Give it a shape that leads around.")
    if pinched := report.get("pinched"):
        notes.append(
            f"It is pinched{_pinchers(effect)} at {listed_frames(pinched)}. There is no room for "
            "it there, so it stays where it is and overlaps."
        )
    if taut := report.get("taut"):
        notes.append(
            f"It is pulled past its length at {listed_frames(taut)}, and stretches by up to "
            f"{report['stretch']:.1%}. Lengthen it."
        )
    if crossed := report.get("crossed"):
        notes.append(
            f"It may pass through itself or another rope at {listed_frames(crossed)}. Pull it "
            "less hard, or add segments."
        )
    if reeled_in := report.get("reeled_in"):
        notes.append(
            f"It cannot be reeled in as far as its keys say at {listed_frames(reeled_in)}. Key a "
            "greater length, or add segments."
        )
    if short := report.get("short"):
        notes.append(f"It cannot reach the target at {listed_frames(short)}.")
    if settings.mode == "TRAIL" and settings.colliders:
        notes.append("A trail goes where its head went, so it ignores the colliders.")
    if settings.mode == "TRAIL" and not effect.state.get("keyed"):
        notes.append("Nothing moves yet. Animate its target, or click Puppet and steer it.")
    if settings.mode != "ROPE" and keyed_length.is_keyed(effect):
        notes.append("Only a rope can be reeled in, so it keeps the longest of its keyed lengths.")
    if settings.target is not None and settings.in_use().target is None:
        notes.append("The load hangs from its end, so it ignores the target. Clear one of them.")
    return notes + _unlike_partners(effect) + seam_notes(report, settings.length)


def _winched_stretch(ends: Ends, shares: Array, report: HoseReport, steps: Steps) -> Array:
    """From the share of the whole length that is out. This reports where it is at its shortest."""
    settings = ends.settings
    assert ends.paid_out is not None
    link = settings.length / settings.segments
    out = (shares - FOLDED * (1 - shares)) * settings.length
    route = norm(np.diff(ends.positions[:, : 1 + len(settings.clips)], axis=1))[..., 0] / ends.scale
    shortest = (
        np.maximum(route, 2 * link).sum(axis=1) + (_LAST_LINKS + sum(settings.fittings)) * link
    )
    stretch = out / np.maximum(ends.paid_out, shortest)
    is_stopped = (out > ends.paid_out + link / 10) & (ends.paid_out < shortest)
    if is_stopped.any():
        report["reeled_in"] = _ranges(is_stopped, settings, steps)
    return np.where(stretch > 1 + 2 * STRETCH_SHOWS, stretch, 1.0)


def _ranges(flags: Array, settings: HoseSettings, steps: Steps) -> list[list[int]]:
    """The ranges of flagged frames, from a flag for each step. A single flag covers them all."""
    by_frame = np.resize(flags[:: steps.per_frame], settings.frame_end - settings.frame_start + 1)
    return frame_ranges((settings.frame_start + np.flatnonzero(by_frame)).tolist(), settings)


def _pinchers(effect: HoseData) -> str:
    indices = effect.state.get("pinched_by", [])
    names = [obj.name for i, obj in enumerate(effect.settings.colliders) if obj and i in indices]
    return f" by {listed_names(names)}" if names else ""


def _unlike_partners(effect: HoseData) -> list[str]:
    def timing(member: HoseData) -> tuple[int, int, bool]:
        settings = member.settings.resolved(effect.scene)
        return settings.frame_start, settings.frame_end if settings.loop else 0, settings.loop

    names = [m.host.name for m in partners.group_of(effect) if timing(m) != timing(effect)]
    if not names:
        return []
    return [
        f"Its frame range or Loop differs from that of {listed_names(names)}, so they may pass "
        "through each other. Make those the same."
    ]
