"""A sweep that a trigger sets off: each piece starts at the Progress of its first contact."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...blender.evaluation.dependencies import Trace
from ...core.animation.transforms import transform_points
from ...core.animation.triggering import contacts_at_rest
from ...core.explode.trajectories import Flight
from ...core.jobs import Job, nth_of
from ...core.remarks import remark
from ...framework import triggers
from ...framework.pieces.source_mesh import CutMesh
from . import sliders
from .state import ExplodeData

# Far beyond where Progress goes.
_NEVER = 100.0


def timed(
    effect: ExplodeData, parts: Sequence[CutMesh], flights: list[Flight]
) -> Job[list[Flight]]:
    settings = effect.settings
    if not settings.is_triggered:
        if settings.sweep == "TRIGGER":
            remark("There is no trigger yet, so the pieces start at random. Choose one.")
        return flights
    first, last = settings.frame_start, settings.frame_end
    legs = yield from nth_of(triggers.legs_of(effect.scene, settings.trigger, first, last), 0, 2)
    centres = [
        transform_points(c.rigid_matrix, f.centre) for c, f in zip(parts, flights, strict=True)
    ]
    finding = contacts_at_rest(legs, np.concatenate(centres), settings.reach)
    contacts = yield from nth_of(finding, 1, 2)
    is_reached = np.isfinite(contacts)
    order = np.full(len(contacts), -_NEVER if settings.assemble else _NEVER)
    order[is_reached] = sliders.progress_at(effect, contacts[is_reached])
    if missed := int((~is_reached).sum()):
        remark(
            f"From frame {first} to {last}, the trigger never comes within reach of {missed:,} of "
            f"the {len(order):,} pieces, so those stay. To move them too, raise Reach or End."
        )
    moving = Trace(effect.scene)
    for part in parts:
        moving.place(part.source)
    if moving.animated:
        frame = sliders.shape_frame(effect)
        remark(f"The trigger reaches the pieces where they are at frame {frame:g}.")
    orders = np.split(order, np.cumsum([len(own) for own in centres])[:-1])
    return [replace(flight, order=own) for flight, own in zip(flights, orders, strict=True)]
