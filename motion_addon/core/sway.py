"""Make any set of bones springy: solve them as batches of rods, and read off the bends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import skeleton, stepper
from .arrays import Array, norm, perpendicular, reject, unit
from .errors import MotionError
from .jobs import Job, step
from .rod_barriers import RodBarriers
from .rods import Feel, Rods
from .skeleton import Pose
from .steps import Steps
from .surroundings import Surroundings

LONGEST_CHAIN = 512
# The cost of a tree grows with the cube of its size, so a larger one is solved limb by limb.
_LARGEST_TREE = 128
_BONE_STEPS_PER_BATCH = 2_000_000


class Sway(NamedTuple):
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
    pose: Pose, parents: Array, world: Array, feel: Feel, surroundings: Surroundings, steps: Steps
) -> Job[Sway]:
    """`pose` is in the space of the 3x4 matrices `world`, and is simulated in world space."""
    bends = np.zeros((*pose.lengths.shape[:2], 2))
    stretch, seam = np.ones_like(pose.lengths), 0.0
    waves = plan(parents)
    to_pose = np.linalg.pinv(world[:, :, :3]).swapaxes(1, 2)
    for number, wave in enumerate(waves):
        hanging = skeleton.bent(pose, parents, bends, stretch)[0] if number else pose
        batches = list(_batches(wave, len(world)))
        for index, batch in enumerate(batches):
            table, above = _tables(batch, parents)
            real = table >= 0
            rods = Rods(_in_world(hanging.of(table.ravel()), world, real), above, real)
            barriers = RodBarriers(rods, steps, surroundings.obstacles, feel.angle_limit)
            solving = stepper.solve(rods.bodies(feel, surroundings, steps, barriers or None), steps)
            solved = yield from step(step(solving, index, len(batches)), number, len(waves))
            vectors = (rods.pose.along + steps.padded(solved.offsets))[:, real]
            bones, within = table[real], np.cumsum(real).reshape(real.shape) - 1
            links = np.where(above >= 0, np.take_along_axis(within, above, axis=1), -1)[real]
            directions = vectors @ to_pose
            own = hanging.of(bones)
            bends[:, bones] = skeleton.bends_toward(own, links, directions, feel.angle_limit)
            if feel.stretch:
                stretch[:, bones] = norm(vectors)
            seam = max(seam, float(norm(rods.levers @ solved.gap).max()))
    if steps.loop:
        share = np.linspace(0.0, 1.0, len(bends))[:, None, None]
        bends -= share * (bends[-1] - bends[0])
        stretch -= share * (stretch[-1] - stretch[0])
    return Sway(bends, stretch, seam)


def _batches(bodies: list[list[int]], step_count: int) -> Iterator[list[list[int]]]:
    """Bodies of about one size go together, since each is padded to the largest."""
    batch: list[list[int]] = []
    for body in sorted(bodies, key=len, reverse=True):
        size = len(batch[0]) if batch else 0
        too_small = size > 16 and 2 * len(body) < size
        if too_small or size * len(batch) * step_count > _BONE_STEPS_PER_BATCH:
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


def _in_world(pose: Pose, world: Array, real: Array) -> Pose:
    """By step, body and bone."""
    turn = world[:, :, :3].swapaxes(1, 2)
    shape = len(world), *real.shape, -1
    along = pose.along @ turn
    lengths = pose.lengths * norm(along)
    along = unit(along, pose.along).reshape(shape)
    # Only the first bone's X axis is needed, to tell how a loop turns.
    first = pose.across.reshape(shape)[:, :, 0] @ turn
    across = unit(reject(first, along[:, :, 0]), perpendicular(along[:, :, 0]))[:, :, None]
    heads = (pose.heads @ turn + world[:, None, :, 3]).reshape(shape)
    result = Pose(heads, np.broadcast_to(across, along.shape), along, lengths.reshape(shape))
    heads[:, ~real], along[:, ~real], result.lengths[:, ~real] = 0.0, (0.0, 1.0, 0.0), 0.0
    return result
