"""Bake a hose that is solved step by step: a rope, a trail or a guided chain."""

from __future__ import annotations

import numpy as np

from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.geometry.vectors import FLOAT32_EPSILON, Array, norm
from ...core.hose import stepping
from ...core.hose.arc_chain import REACH_TOLERANCE
from ...core.hose.pose_fitting import pose_track
from ...core.hose.rigid_links import Links
from ...core.hose.stepping import Run
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps
from ...framework.environment import sample_environment
from . import bodies
from .ends import Ends, drawn_line, sample_ends
from .keying import HoseBake
from .settings import HoseSettings
from .state import HoseData, HoseReport

# How far the keys may take a joint from its solved position, as a fraction of the length.
_KEY_ERROR_PER_LENGTH = 5e-4
# The same for a hose that collides, as a fraction of the radius.
_KEY_ERROR_PER_RADIUS = 0.02
# A chain whose tip is farther from the target than this fraction of its length has missed it.
_MAX_MISS = 1e-3


def bake(effect: HoseData, trace: Trace) -> Job[HoseBake]:
    scene, settings = effect.scene, effect.settings.in_use()
    steps = bodies.steps_for(scene, settings)
    with Sampler(scene, trace) as sampler:
        ends = yield from subrange(sample_ends(sampler, effect, steps), 0.0, 0.05)
        sampling = sample_environment(sampler, scene, settings, steps, effect.host)
        environment = yield from subrange(sampling, 0.05, 0.1)
    line = drawn_line(scene, settings, ends.positions[0])
    held = bodies.held_joints(ends, line)
    body = bodies.new_body(ends, held, environment, steps)
    pins = ends.pins(body.link)
    yield from subrange(body.start(pins[0], steps.start, line), 0.1, 0.2)
    is_blocked = body.is_blocked(steps.start)
    is_moving = trace.animated or environment.has_gusts(steps.start)
    if is_moving:
        running = stepping.run(
            body, pins, steps, bodies.fixed_rate(settings), on_ground=settings.collides
        )
        run = yield from subrange(running, 0.2, 0.9)
    else:
        run, ends = stepping.still(body), Ends(settings, ends.host[:1], ends.places[:1])
    effect.state["pins"] = ends.local_points(pins[: len(ends.host)])[0].tolist()
    report = _report(ends, run, steps)
    if is_blocked:
        report["blocked"] = True
    run = bodies.in_armature_space(ends, run)
    rows = bodies.poses(ends, run, steps.seconds, loop=is_moving and settings.loop)[0]
    links = run.links
    # At the size limit, the sides take hundreds of megabytes.
    del run
    yield 0.95
    track = pose_track(steps, rows, links, _key_tolerances(settings, links)) if is_moving else None
    return HoseBake(rows[0].copy(), track, held, bool(np.any(links.stretch != 1)), report)


def _key_tolerances(settings: HoseSettings, links: Links) -> Array:
    """For each joint, how far the keys may take it from its solved position."""
    tolerances = np.full(settings.segments + 1, _KEY_ERROR_PER_LENGTH * settings.length)
    tolerances[list(links.held)] = REACH_TOLERANCE * settings.length
    tolerances = np.minimum(
        tolerances, _KEY_ERROR_PER_RADIUS * settings.radius if settings.collides else np.inf
    )
    return np.asarray(np.maximum(tolerances, 4 * FLOAT32_EPSILON * np.abs(links.joints).max()))


def _report(ends: Ends, run: Run, steps: Steps) -> HoseReport:
    settings = ends.settings
    report: HoseReport = {"seam": run.seam, "open": run.is_open} if settings.loop else {}
    if settings.mode == "ROPE":
        report["taut"] = _frame_ranges(run.links.stretch.mean(axis=1) > 1, settings, steps)
        report["stretch"] = max(float(run.links.stretch.mean(axis=1).max() - 1), 0.0)
    elif settings.mode == "CHAIN":
        misses = norm(run.links.joints[:, -1] - ends.positions[:, -1])[:, 0]
        report["short"] = _frame_ranges(misses > _MAX_MISS * settings.length, settings, steps)
    return report


def _frame_ranges(flags: Array, settings: HoseSettings, steps: Steps) -> list[list[int]]:
    """The first and last frame of each run of flagged frames. A single flag covers them all."""
    count = settings.frame_end - settings.frame_start + 1
    by_frame = np.resize(flags[:: steps.per_frame], count)
    edges = np.flatnonzero(np.diff(np.pad(by_frame, 1))).reshape(-1, 2)
    return list((settings.frame_start + edges - [0, 1]).tolist())
