"""Make the simulated body that a hose's settings describe, and turn its joints into poses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Scene

from ...blender.data.timeline import frames_per_second
from ...core.geometry.polyline import link_lengths
from ...core.geometry.vectors import UP, Array, norm, unit
from ...core.hose import bone_pose
from ...core.hose.arc_chain import Chain
from ...core.hose.body import Body
from ...core.hose.elastic_chain import ElasticChain
from ...core.hose.rope import Load, Rope
from ...core.hose.rope_body import Member, RopeBody
from ...core.hose.routes import clip_joints, spans_along
from ...core.hose.stepping import Run
from ...core.hose.trail import Slither, TrailBody
from ...core.physics.environment import Environment
from ...core.physics.timesteps import Steps
from . import load
from .ends import Ends
from .settings import HoseSettings

# A smaller difference in length is rounding, and not worth a bone's scale.
_MIN_STRETCH = 1e-5
# Edges of meshes and corners of trails need shorter steps than a rope that touches nothing.
_STEPS_PER_SECOND = 96
_FREE_ROPE_STEPS_PER_SECOND = 48
# A rate may fall this far short, so that 23.976 fps does not take twice the steps of 24 fps.
_RATE_MARGIN = 0.95
_MAX_SEGMENT_STEPS = 10_000_000
# A rope that collides with itself holds out so many radii, up to this fraction of its length. A
# limper one would pile up in coils as tight as it is thick.
_PILING_RADII = 5.0
_MAX_PILING_STIFFNESS = 0.035
# A rope of these styles turns its wide side down.
_FLAT_STYLES = ("STRAP", "PROFILE")


def steps_for(scene: Scene, settings: HoseSettings, group: Sequence[HoseSettings] = ()) -> Steps:
    """`group` has the settings of all the hoses that are solved in these steps."""
    start, end, fps = settings.frame_start, settings.frame_end, frames_per_second(scene)
    segments = sum(member.segments for member in group or [settings])
    steps = Steps.over(start, end, fps, 1.0, segments, loop=settings.loop)
    # A power of two puts a step on each half and quarter frame, where motion blur looks.
    is_free_rope = settings.mode == "ROPE" and not settings.colliders
    rate = _RATE_MARGIN * (_FREE_ROPE_STEPS_PER_SECOND if is_free_rope else _STEPS_PER_SECOND)
    wanted = math.ceil(math.log2(max(rate / fps, 1.0)))
    per_frame = 2 ** min(wanted, round(math.log2(steps.per_frame)))
    # Rounding up to a power of two must not undo the bound on memory.
    if per_frame > 1 and per_frame * segments * (end - start) > _MAX_SEGMENT_STEPS:
        per_frame //= 2
    return replace(steps, first=start, per_frame=per_frame)


def fixed_rate(ends: Ends) -> float | None:
    """Steps per second, or None if the steps must fall on the frames, as they must for contacts."""
    is_free = ends.settings.mode == "ROPE" and not ends.settings.collides and ends.paid_out is None
    return _FREE_ROPE_STEPS_PER_SECOND if is_free else None


def held_joints(ends: Ends, line: Array | None) -> tuple[int, ...]:
    """The indices of the joints that the ends, the fittings and the clips hold, in order."""
    settings = ends.settings
    tip = settings.segments
    if settings.mode == "TRAIL":
        return (tip,)
    is_loose = settings.target is None
    clips = []
    if settings.clips:
        spans = link_lengths(ends.positions).max(axis=0)
        if line is not None:
            spans = spans_along(line, ends.positions[0, 1 : 1 + len(settings.clips)])
        length = settings.length * ends.scale
        clips = clip_joints(spans, tip, length, settings.fittings, loose=is_loose and line is None)
    has_anchor_fitting, has_target_fitting = settings.fittings
    held = [0, 1] if has_anchor_fitting else [0]
    held += clips
    if has_target_fitting:
        held.append(tip - 1)
    if not is_loose:
        held.append(tip)
    return tuple(held)


def new_body(ends: Ends, held: tuple[int, ...], environment: Environment, steps: Steps) -> Body:
    """For a hose on its own."""
    settings, scale = ends.settings, ends.scale
    segments = settings.segments
    length = settings.length * scale
    radius = settings.radius * scale
    if settings.mode == "TRAIL":
        slither = Slither(settings.slither * scale, settings.wavelength * length)
        return TrailBody(segments, length, _heading(ends, length), slither)
    if settings.mode == "CHAIN":
        obstacles = environment.obstacles and replace(environment.obstacles, radius=radius)
        chain = Chain(segments, length, settings.roll)
        return ElasticChain(chain, radius, settings.bend_limit, settings.fittings, obstacles)
    member = new_member(ends, held, environment, steps)
    return RopeBody([member], np.array([[settings.self_collision]]), steps)


def new_member(ends: Ends, held: tuple[int, ...], environment: Environment, steps: Steps) -> Member:
    settings = ends.settings
    length, radius = settings.length * ends.scale, settings.radius * ends.scale
    limpest = min(_PILING_RADII * radius / length, _MAX_PILING_STIFFNESS) * settings.self_collision
    weight = None
    if settings.load is not None:
        mass = length * settings.load_mass / settings.rope_mass
        weight = Load(mass, settings.load_damping, load.reach(settings))
    rope = Rope(
        settings.segments,
        length,
        radius,
        held,
        max(settings.stiffness, limpest),
        settings.damping,
        settings.fittings,
        settings.friction,
        weight,
        piles=settings.self_collision and environment.obstacles is not None,
    )
    obstacles = environment.obstacles and replace(environment.obstacles, radius=radius)
    environment = replace(environment, obstacles=obstacles)
    return Member(rope, environment, steps, has_winch=ends.paid_out is not None)


def in_armature_space(ends: Ends, run: Run) -> Run:
    """The run in the armature's space. If that is scaled unevenly, the bones stretch to match."""
    link = ends.settings.length / ends.settings.segments
    joints = ends.local_points(run.links.joints)
    stretch = link_lengths(joints) / link
    stretch[np.abs(stretch - 1) < _MIN_STRETCH] = 1.0
    sides = None if run.sides is None else ends.local_vectors(run.sides)
    return replace(
        run, links=replace(run.links, joints=joints, stretch=stretch, link=link), sides=sides
    )


def poses(
    ends: Ends, run: Run, seconds: float, before: Array | None = None, *, loop: bool = False
) -> tuple[Array, Array]:
    """The pose and the links' rotations at each step, continuing from the rotations `before`."""
    joints, fittings = run.links.joints, ends.sides()
    directions = unit(np.diff(joints, axis=1), np.array([0.0, 1.0, 0.0]))
    up = None
    if ends.settings.style in _FLAT_STYLES and ends.settings.mode == "ROPE":
        up = unit(ends.local_vectors(np.tile(UP, (len(joints), 1))))
    if run.sides is not None:
        rotations = bone_pose.from_sides(directions, run.sides)
    else:
        if before is None:
            first = tuple(None if sides is None else sides[:1] for sides in fittings)
            before = bone_pose.at_rest(directions[0], (first[0], first[1]), up)
        rotations = bone_pose.twisted(before, directions, fittings, seconds, up)
        if loop:
            # The second time round, twist that is still spreading at the end is there at the start.
            rotations = bone_pose.twisted(rotations[-1], directions, fittings, seconds, up)
    del directions
    if loop:
        rotations = bone_pose.looped(rotations, fittings)
    return bone_pose.pose_rows(joints[:, 0], rotations, run.links.stretch), rotations


def _heading(ends: Ends, length: float) -> Array:
    """The direction from the anchor to the head, or else that of the head's first movement."""
    head = ends.positions[:, -1]
    offsets = np.vstack([head[:1] - ends.positions[0, :1], head - head[0]])
    return np.asarray(offsets[np.argmax(norm(offsets) > 1e-3 * length)])
