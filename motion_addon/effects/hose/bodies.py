"""Make the body that a hose's settings describe, and turn its joints into poses."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from bpy.types import Scene

from ...blender.data.timeline import frames_per_second
from ...core.geometry.polyline import link_lengths
from ...core.geometry.vectors import Array, norm, unit
from ...core.hose import bone_pose
from ...core.hose.arc_chain import Chain
from ...core.hose.body import Body
from ...core.hose.clips import clip_joints, spans_along
from ...core.hose.elastic_chain import ElasticChain
from ...core.hose.rigid_links import Links
from ...core.hose.rope import Rope
from ...core.hose.rope_body import RopeBody
from ...core.hose.stepping import Run
from ...core.hose.trail import Slither, TrailBody
from ...core.physics.environment import Environment
from ...core.physics.timesteps import Steps
from .ends import Ends
from .settings import HoseSettings

# A smaller difference in length is rounding, and not worth a bone's scale.
_MIN_STRETCH = 1e-5
# Edges of meshes and corners of trails need shorter steps than a rope in the open.
_STEPS_PER_SECOND, _IN_THE_OPEN = 96, 48
_NEARLY = 0.95


def steps_for(scene: Scene, settings: HoseSettings) -> Steps:
    start, end, fps = settings.frame_start, settings.frame_end, frames_per_second(scene)
    steps = Steps.over(start, end, fps, 1.0, settings.segments, loop=settings.loop)
    # A power of two puts a step on each half and quarter frame, where motion blur looks.
    is_simple = settings.mode == "ROPE" and not settings.colliders
    rate = _NEARLY * (_IN_THE_OPEN if is_simple else _STEPS_PER_SECOND)
    wanted = math.ceil(math.log2(max(rate / fps, 1.0)))
    per_frame = 2 ** min(wanted, round(math.log2(steps.per_frame)))
    return replace(steps, first=start, per_frame=per_frame)


def fixed_rate(settings: HoseSettings) -> float | None:
    """Steps a second, if they need not fall on the frames, as contacts do."""
    return _IN_THE_OPEN if settings.mode == "ROPE" and not settings.collides else None


def held_joints(ends: Ends, line: Array | None) -> tuple[int, ...]:
    settings, n = ends.settings, ends.settings.segments
    if settings.mode == "TRAIL":
        return (n,)
    clips, fittings, loose = [], settings.fittings, settings.target is None
    if settings.clips:
        spans = link_lengths(ends.positions).max(axis=0)
        if line is not None:
            spans = spans_along(line, ends.positions[0, 1 : 1 + len(settings.clips)])
        length = settings.length * ends.scale
        clips = clip_joints(spans, n, length, fittings, loose=loose and line is None)
    return (0, *[1] * fittings[0], *clips, *[n - 1] * fittings[1], *[n] * (not loose))


def new_body(ends: Ends, held: tuple[int, ...], environment: Environment, steps: Steps) -> Body:
    settings, scale = ends.settings, ends.scale
    n, length, radius = settings.segments, settings.length * scale, settings.radius * scale
    if settings.mode == "TRAIL":
        slither = Slither(settings.slither * scale, settings.wavelength * length)
        return TrailBody(n, length, _heading(ends, length), slither)
    obstacles = environment.obstacles and replace(environment.obstacles, radius=radius)
    if settings.mode == "CHAIN":
        chain = Chain(n, length, settings.roll)
        return ElasticChain(chain, radius, settings.bend_limit, settings.fittings, obstacles)
    rope = Rope(n, length, radius, held, settings.stiffness, settings.damping, settings.fittings)
    return RopeBody(rope, replace(environment, obstacles=obstacles), steps)


def in_own_space(ends: Ends, run: Run) -> Run:
    """That of the armature. If it is scaled unevenly, the bones stretch to make up for that."""
    link = ends.settings.length / ends.settings.segments
    joints = ends.local_points(run.links.joints)
    stretch = link_lengths(joints) / link
    stretch[np.abs(stretch - 1) < _MIN_STRETCH] = 1.0
    sides = None if run.sides is None else ends.local_vectors(run.sides)
    return replace(run, links=Links(joints, stretch, run.links.held, link), sides=sides)


def poses(
    ends: Ends, run: Run, seconds: float, before: Array | None = None, *, loop: bool = False
) -> tuple[Array, Array]:
    """By step, the pose and the links' rotations, which go on from those `before`."""
    joints, fittings = run.links.joints, ends.sides()
    directions = unit(np.diff(joints, axis=1), np.array([0.0, 1.0, 0.0]))
    if run.sides is not None:
        rotations = bone_pose.from_sides(directions, run.sides)
    else:
        if before is None:
            first = tuple(None if sides is None else sides[:1] for sides in fittings)
            before = bone_pose.at_rest(directions[0], (first[0], first[1]))
        rotations = bone_pose.twisted(before, directions, fittings, seconds)
        if loop:
            # The second time round, twist that is still spreading at the end is there at the start.
            rotations = bone_pose.twisted(rotations[-1], directions, fittings, seconds)
    if loop:
        rotations = bone_pose.looped(rotations, fittings)
    return bone_pose.pose_rows(joints[:, 0], rotations, run.links.stretch), rotations


def _heading(ends: Ends, length: float) -> Array:
    """From the anchor to the head, or else the way that the head first goes."""
    head = ends.positions[:, -1]
    ways = np.vstack([head[:1] - ends.positions[0, :1], head - head[0]])
    return np.asarray(ways[np.argmax(norm(ways) > 1e-3 * length)])
