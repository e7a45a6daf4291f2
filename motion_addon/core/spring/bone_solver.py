"""Make any set of bones springy: solve them as batches of rods, and read off the bends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..errors import MotionError
from ..geometry.vectors import Array, norm, perpendicular, reject, unit
from ..jobs import Job, nth_of
from ..physics import bdf2
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from . import skeleton
from .bone_constraints import RodBarriers
from .bone_tree import BoneSpringParams, BoneTrees
from .skeleton import Pose

LONGEST_CHAIN = 512
# The cost of a tree grows with the cube of its size, so a larger one is solved limb by limb.
_LARGEST_TREE = 128
# Larger batches save calls, but lose more than that to fetching fresh memory.
_BONE_STEPS_PER_BATCH = 700_000


class BoneBends(NamedTuple):
    bends: Array
    stretch: Array
    seam: float
    """For a loop, the distance that had to be blended away to close it."""


def plan(parents: Array) -> list[list[list[int]]]:
    """The bodies, each a list of bones, in waves. A wave hangs from the one before it."""
    above = parents.tolist()
    children = np.bincount(parents[parents >= 0], minlength=len(above))
    roots: list[int] = []
    for bone, parent in enumerate(above):
        roots.append(roots[parent] if parent >= 0 else bone)
    sizes = np.bincount(roots)
    waves: list[list[list[int]]] = []
    homes: list[tuple[int, list[int]]] = []
    for bone, parent in enumerate(above):
        if parent >= 0 and (sizes[roots[bone]] <= _LARGEST_TREE or children[parent] == 1):
            wave, body = homes[parent]
        else:
            wave, body = homes[parent][0] + 1 if parent >= 0 else 0, []
            waves += [[]] * (wave == len(waves))
            waves[wave].append(body)
        body.append(bone)
        homes.append((wave, body))
        if len(body) > LONGEST_CHAIN:
            raise MotionError(
                f"One chain may have at most {LONGEST_CHAIN} bones. Split it over two springs."
            )
    return waves


def sway(
    pose: Pose,
    parents: Array,
    world: Array,
    feel: BoneSpringParams,
    environment: Environment,
    steps: Steps,
) -> Job[BoneBends]:
    """`pose` is in the space of the 3x4 matrices `world`, and is simulated in world space."""
    bends = np.zeros((*pose.lengths.shape[:2], 2))
    stretch, seam = np.ones(pose.lengths.shape), 0.0
    waves = plan(parents)
    to_pose = np.linalg.pinv(world[:, :, :3]).swapaxes(1, 2)
    for number, wave in enumerate(waves):
        hanging = skeleton.bent(pose, parents, bends, stretch)[0] if number else pose
        batches = list(_batches(wave, len(world)))
        for index, batch in enumerate(batches):
            table, above = _tables(batch, parents)
            real = table >= 0
            rods = BoneTrees(_in_world(hanging, table, world), above, real)
            barriers = RodBarriers(rods, steps, environment.obstacles, feel.angle_limit)
            solving = bdf2.solve(rods.bodies(feel, environment, steps, barriers or None), steps)
            solved = yield from nth_of(nth_of(solving, index, len(batches)), number, len(waves))
            offsets, bones = steps.padded(solved.offsets), table[real]
            within = np.cumsum(real).reshape(real.shape) - 1
            links = np.where(above >= 0, np.take_along_axis(within, above, axis=1), -1)[real]
            for span in skeleton.spans(len(world), len(bones)):
                padded = rods.pose.along[span] + offsets[span]
                vectors = padded.reshape(len(padded), -1, 3).compress(real.ravel(), axis=1)
                x, y = (axis[span].take(bones, axis=1) for axis in (hanging.across, hanging.along))
                wanted = vectors @ to_pose[span]
                bends[span, bones] = skeleton.bends_toward(x, y, links, wanted, feel.angle_limit)
                if feel.stretch:
                    stretch[span, bones] = norm(vectors)
            seam = max(seam, float(norm(rods.levers @ solved.gap).max()))
    if steps.loop:
        share = np.linspace(0.0, 1.0, len(bends))[:, None, None]
        bends -= share * (bends[-1] - bends[0])
        stretch -= share * (stretch[-1] - stretch[0])
    return BoneBends(bends, stretch, seam)


def _batches(bodies: list[list[int]], step_count: int) -> Iterator[list[list[int]]]:
    """Bodies of about one size go together, since each is padded to the largest."""
    batch: list[list[int]] = []
    for body in sorted(bodies, key=len, reverse=True):
        size = len(batch[0]) if batch else 0
        too_small = size > 16 and 2 * len(body) < size
        bones = size * len(batch)
        if too_small or (bones >= 100 and bones * step_count > _BONE_STEPS_PER_BATCH):
            yield batch
            batch = []
        batch.append(body)
    yield batch


def _tables(batch: list[list[int]], parents: Array) -> tuple[Array, Array]:
    """Each body's bones, and the place of each one's parent among them. Padding is -1."""
    table, above = np.full((2, len(batch), len(batch[0])), -1)
    for row, body in enumerate(batch):
        table[row, : len(body)] = body
        above[row, 1 : len(body)] = np.searchsorted(body, parents[body[1:]])
    return table, above


def _in_world(pose: Pose, table: Array, world: Array) -> Pose:
    """By step, body and bone."""
    heads, along = np.empty((2, len(world), table.size, 3))
    lengths = np.empty((len(world), table.size, 1))
    turn, bones = world[:, :, :3].swapaxes(1, 2).copy(), table.ravel()
    for span in skeleton.spans(len(world), table.size):
        own = pose.along[span].take(bones, axis=1).astype(float)
        turned = own @ turn[span]
        lengths[span] = pose.lengths[span].take(bones, axis=1) * norm(turned)
        along[span] = unit(turned, own)
        heads[span] = pose.heads[span].take(bones, axis=1).astype(float) @ turn[span]
        heads[span] += world[span, None, :, 3]
    heads[:, bones < 0], along[:, bones < 0], lengths[:, bones < 0] = 0.0, (0.0, 1.0, 0.0), 0.0
    heads, along, lengths = (
        v.reshape(len(world), *table.shape, -1) for v in (heads, along, lengths)
    )
    # Only the first bone's X axis is needed, to tell how a loop turns.
    first = pose.across.take(table[:, 0], axis=1).astype(float) @ turn
    across = unit(reject(first, along[:, :, 0]), perpendicular(along[:, :, 0]))[:, :, None]
    return Pose(heads, np.broadcast_to(across, along.shape), along, lengths)
