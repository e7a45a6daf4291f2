"""Bake a hose that is solved step by step: a rope, a trail or a guided chain."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...blender.evaluation.sampling import Sampler
from ...core.geometry.vectors import FLOAT32_EPSILON, Array
from ...core.hose import pin_motion, stepping
from ...core.hose.arc_chain import REACH_TOLERANCE
from ...core.hose.body import Body
from ...core.hose.pose_fitting import pose_track
from ...core.hose.rigid_links import Links
from ...core.hose.rope_body import RopeBody
from ...core.hose.routes import bundle_offsets
from ...core.hose.stepping import Run
from ...core.jobs import Job, nth_of, subrange
from ...core.physics.environment import Environment
from ...core.physics.timesteps import LEAD_IN, Steps
from ...framework.environment import sample_environment
from . import bodies, partners, reports
from .ends import Ends, sample_ends, starting_line, with_whole_length
from .inputs import motion_trace, trace_start
from .keying import HoseBake
from .settings import HoseSettings
from .state import HoseData, HoseReport

# How far the keys may take a joint from its solved position, as a fraction of the length.
_KEY_ERROR_PER_LENGTH = 5e-4
# The same for a hose that collides, as a fraction of the radius.
_KEY_ERROR_PER_RADIUS = 0.02


@dataclass
class _Solved:
    """One hose's share of a solve."""

    ends: Ends
    clip_offsets: Array
    run: Run = field(init=False)
    held: tuple[int, ...] = ()
    is_moving: bool = False
    is_blocked: bool = False
    pinches: dict[int, set[int]] = field(default_factory=dict)
    """As `Pinches.frames`."""
    crossed: set[int] = field(default_factory=set)


# The shares of the last group's solve that its other ropes have not yet taken for their own bakes,
# by the fingerprint of the group, the steps, and the id of each effect.
_unclaimed: dict[tuple[str, Steps, str], _Solved] = {}


def bake(effect: HoseData) -> Job[HoseBake]:
    """The effect has its whole length."""
    settings, group = effect.settings.in_use(), partners.group_of(effect)
    steps = bodies.steps_for(effect.scene, settings, [member.settings for member in group])
    solved = yield from subrange(_share_of(effect, group, steps), 0.0, 0.9)
    ends = replace(solved.ends, settings=settings)
    first = replace(ends.during(slice(1)), paid_out=None)
    effect.state["pins"] = first.local_points(first.pins(solved.run.links.link))[0].tolist()
    effect.state.pop("clip_offsets", None)
    if solved.clip_offsets.any():
        effect.state["clip_offsets"] = solved.clip_offsets.tolist()
    report = reports.report_on(ends, solved.run, steps) | _contact_report(effect, group, solved)
    held, is_moving = solved.held, solved.is_moving
    run = bodies.in_armature_space(ends, solved.run)
    del solved
    rows = bodies.poses(ends, run, steps.seconds, loop=is_moving and settings.loop)[0]
    links = run.links
    # At the size limit, the sides take hundreds of megabytes.
    del run
    yield 0.95
    track = pose_track(steps, rows, links, _key_tolerances(settings, links)) if is_moving else None
    return HoseBake(rows[0].copy(), track, held, bool(np.any(links.stretch != 1)), report)


def _share_of(effect: HoseData, group: list[HoseData], steps: Steps) -> Job[_Solved]:
    if len(group) == 1:
        return (yield from _solve(effect, group, steps))[0]
    trace = motion_trace(effect)
    trace_start(trace, effect)
    fingerprint = trace.fingerprint
    if (fingerprint, steps, effect.id) not in _unclaimed:
        _unclaimed.clear()
        members = []
        for member in group:
            member.settings.check()
            timed = replace(member.settings, loop=effect.settings.loop)
            fitting = with_whole_length(replace(member, settings=timed))
            members.append((yield from subrange(fitting, 0.0, 0.0)))
        shares = yield from _solve(effect, members, steps)
        _unclaimed.update(
            {(fingerprint, steps, m.id): s for m, s in zip(group, shares, strict=True)}
        )
    return _unclaimed.pop((fingerprint, steps, effect.id))


def _solve(effect: HoseData, group: list[HoseData], steps: Steps) -> Job[list[_Solved]]:
    scene, is_rope, trace = effect.scene, effect.settings.mode == "ROPE", motion_trace(effect)
    # A rope may be under way at the start, which only the frames before it can tell.
    sampled = replace(steps, first=steps.start - LEAD_IN) if is_rope and not steps.loop else steps
    all_ends, environments = [], []
    with Sampler(scene, trace) as sampler:
        for index, member in enumerate(group):
            sampling = nth_of(_sample(sampler, member, group, sampled, steps), index, len(group))
            ends, environment = yield from subrange(sampling, 0.0, 0.1)
            all_ends.append(ends)
            environments.append(environment)
    offsets = _clip_offsets([ends.during(sampled.simulated) for ends in all_ends])
    all_ends = list(map(Ends.with_clips_at, all_ends, offsets))
    links = [ends.settings.length * ends.scale / ends.settings.segments for ends in all_ends]
    pins = np.concatenate(list(map(Ends.pins, all_ends, links)), axis=1)
    motion = pin_motion.at_start(pins, sampled) if is_rope else None
    pins = pins[sampled.simulated]
    shares = list(map(_Solved, (ends.during(sampled.simulated) for ends in all_ends), offsets))
    lines = [starting_line(scene, share.ends) for share in shares]
    for share, line in zip(shares, lines, strict=True):
        share.held = bodies.held_joints(share.ends, line)

    body = _new_body(group, shares, environments, steps)
    if isinstance(body, RopeBody):
        yield from subrange(body.start_all(pins[0], steps.start, lines, motion), 0.1, 0.2)
        blocked = body.blocked(steps.start)
    else:
        yield from subrange(body.start(pins[0], steps.start, lines[0]), 0.1, 0.2)
        blocked = [body.is_blocked(steps.start)]
    is_moving = trace.animated or any(e.has_gusts(steps.start) for e in environments)
    if is_moving:
        on_ground = any(partners.among_solids(member, group).has_obstacles for member in group)
        rate = bodies.fixed_rate(shares[0].ends)
        runs = yield from subrange(
            stepping.run(body, pins, steps, rate, on_ground=on_ground), 0.2, 1.0
        )
    else:
        runs = stepping.still(body)
    for index, share in enumerate(shares):
        share.run, share.is_moving, share.is_blocked = runs[index], is_moving, blocked[index]
        share.ends = share.ends if is_moving else share.ends.during(slice(1))
        share.pinches = body.pinches()[index]
        share.crossed = body.passed_through if isinstance(body, RopeBody) else set()
    return shares


def _sample(
    sampler: Sampler, member: HoseData, group: list[HoseData], sampled: Steps, steps: Steps
) -> Job[tuple[Ends, Environment]]:
    ends = yield from subrange(sample_ends(sampler, member, sampled), 0.0, 0.5)
    settings = partners.among_solids(member, group)
    sampling = sample_environment(sampler, member.scene, settings, steps, member.host)
    return ends, (yield from subrange(sampling, 0.5, 1.0))


def _clip_offsets(group: list[Ends]) -> list[Array]:
    """Each rope's place in the bundle at each of its clips, in that clip's space."""
    counts = [len(ends.settings.clips) for ends in group]
    if len(group) == 1:
        return [np.zeros((counts[0], 3))]
    radii = np.array([ends.settings.radius * ends.scale for ends in group])
    offsets = bundle_offsets([ends.positions[0] for ends in group], counts, radii)
    return [
        (np.linalg.pinv(ends.places[0, 1 : 1 + len(own), :3, :3]) @ own[..., None])[..., 0]
        for ends, own in zip(group, offsets, strict=True)
    ]


def _new_body(
    group: list[HoseData], shares: list[_Solved], environments: list[Environment], steps: Steps
) -> Body:
    if len(group) == 1:
        return bodies.new_body(shares[0].ends, shares[0].held, environments[0], steps)
    members = [
        bodies.new_member(share.ends, share.held, environment, steps)
        for share, environment in zip(shares, environments, strict=True)
    ]
    return RopeBody(members, partners.touches(group), steps)


def _contact_report(effect: HoseData, group: list[HoseData], solved: _Solved) -> HoseReport:
    """This also stores which colliders pinch."""
    settings = effect.settings.in_use()
    report: HoseReport = {"blocked": True} if solved.is_blocked else {}
    if crossed := reports.frame_ranges(solved.crossed, settings):
        report["crossed"] = crossed
    effect.state.pop("pinched_by", None)
    if pinched := reports.frame_ranges(set[int]().union(*solved.pinches.values()), settings):
        report["pinched"] = (
            pinched if solved.is_moving else [[settings.frame_start, settings.frame_end]]
        )
        # The solver counts the floor first, and has no partners among its colliders.
        solids = enumerate(partners.solid_indices(effect, group), settings.use_floor)
        effect.state["pinched_by"] = [index for number, index in solids if number in solved.pinches]
    return report


def _key_tolerances(settings: HoseSettings, links: Links) -> Array:
    """For each joint, how far the keys may take it from its solved position."""
    tolerances = np.full(settings.segments + 1, _KEY_ERROR_PER_LENGTH * settings.length)
    tolerances[list(links.held)] = REACH_TOLERANCE * settings.length
    tolerances = np.minimum(
        tolerances, _KEY_ERROR_PER_RADIUS * settings.radius if settings.collides else np.inf
    )
    return np.asarray(np.maximum(tolerances, 4 * FLOAT32_EPSILON * np.abs(links.joints).max()))
