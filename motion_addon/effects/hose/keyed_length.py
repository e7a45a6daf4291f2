"""A length with keys or a driver. For a rope, that is a winch at its anchor."""

from __future__ import annotations

import numpy as np
from bpy.types import Depsgraph

from ...blender.animation import drivers
from ...blender.animation.keys import replace_curves
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.properties import PropertyReader
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.declarations.specs import MAX_DISTANCE, as_stored
from ...framework.storage import record
from ...framework.storage.record_schema import ATTRIBUTE
from .state import HoseData

PATH = f"{ATTRIBUTE}.hose.length"

_SAMPLES_PER_FRAME = 4


def is_keyed(effect: HoseData) -> bool:
    return effect.settings.length_from == "LENGTH" and record.is_keyed(effect.host, "length")


def is_winch(effect: HoseData) -> bool:
    return effect.settings.mode == "ROPE" and is_keyed(effect)


def trace_length(trace: Trace, effect: HoseData) -> None:
    if is_keyed(effect):
        trace.number(effect.host, PATH)


def sample(sampler: Sampler, effect: HoseData, frames: Array) -> Job[Array]:
    reader = PropertyReader(sampler, effect.scene, effect.host, [PATH])
    lengths = yield from reader.over_time(frames[0], frames[-1])
    return np.asarray(np.clip(lengths(frames)[:, 0], 1e-3, MAX_DISTANCE))


def longest(effect: HoseData) -> Job[float]:
    """Within the range. The bones and the skin are built for this length."""
    start, end = effect.settings.frame_start, effect.settings.frame_end
    frames = np.linspace(start, end + 1, _SAMPLES_PER_FRAME * (end + 1 - start) + 1)
    trace = Trace(effect.scene)
    trace_length(trace, effect)
    with Sampler(effect.scene, trace) as sampler:
        return as_stored((yield from sample(sampler, effect, frames)).max())


def evaluated(effect: HoseData, graph: Depsgraph) -> float:
    return float(record.settings_group(effect.host.evaluated_get(graph)).length)


def forget(tx: Transaction, effect: HoseData) -> None:
    """Once the effect has ended, the keys of its setting would point at nothing."""
    if record.is_keyed(effect.host, "length"):
        replace_curves(tx, effect.host, PATH.__eq__, [])
        tx.on_commit(lambda: drivers.undrive(effect.host, PATH))
