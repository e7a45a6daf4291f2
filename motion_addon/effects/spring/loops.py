"""The frames over which a looping spring's input really repeats."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.readings import Source
from ...blender.evaluation.sampling import Sampler
from ...core.animation.cycles import comes_back, find_cycle, frames_to_sample
from ...core.geometry.vectors import Array, norm
from ...core.jobs import Job
from ...core.physics.timesteps import Steps
from ...core.remarks import remark
from .state import SpringData


def frames_to_search(effect: SpringData, *, own_range: bool = False) -> Steps:
    """One step for each frame. Its `own_range` is enough for motion that `closes_exactly`."""
    start, end = effect.settings.frame_start, effect.settings.frame_end
    last = end if own_range else start + frames_to_sample(end - start) - 1
    return Steps(start, start, last, last, 1, frames_per_second(effect.scene), loop=False)


def sample(sampler: Sampler, effect: SpringData, source: Source[Array]) -> Job[Array]:
    """The source's rows at the `frames_to_search`."""
    return sampler.at_steps(source, frames_to_search(effect), lambda _: np.array(np.inf))


def over_its_cycle(effect: SpringData, points: Array, size: float) -> SpringData:
    """The effect with the range to bake, given (frames, points, 3) of `frames_to_search`."""
    start, end = effect.settings.frame_start, effect.settings.frame_end
    cycle = find_cycle(points, end - start, size)
    found = start + cycle.length
    effect.state["cycle_end"] = found
    if found != end:
        remark(f"The animation repeats from frame {start} to {found}, so the loop uses that range.")
    elif not cycle.is_closed:
        remark(
            f"The animation does not loop: frame {end} does not lead on as frame {start} does. "
            "End the range on the frame that repeats its first, or switch Loop off."
        )
    return replace(effect, settings=replace(effect.settings, frame_end=found))


def over_cycle_of_matrices(effect: SpringData, matrices: Array, lengths: Array) -> SpringData:
    """For (frames, objects or bones, 3, 4) in the world. `lengths` are in their own units."""
    return over_its_cycle(effect, *_points_and_size(matrices, lengths))


def closes_exactly(matrices: Array, lengths: Array) -> bool:
    return comes_back(*_points_and_size(matrices, lengths))


def _points_and_size(matrices: Array, lengths: Array) -> tuple[Array, float]:
    origins = matrices[..., 3]
    arms = (matrices[..., :3] * lengths[:, None, None]).transpose(3, 0, 1, 2)
    points = np.concatenate([origins, *(origins + arms)], axis=1)
    return points, float(norm(np.ptp(points, axis=1)).max())


def over_cycle_of_numbers(effect: SpringData, values: Array) -> SpringData:
    """For (frames, numbers). Each three of them are taken as one point."""
    padded = np.pad(values, ((0, 0), (0, -values.shape[1] % 3)))
    size = float(np.ptp(values, axis=0).max())
    return over_its_cycle(effect, padded.reshape(len(values), -1, 3), size)
