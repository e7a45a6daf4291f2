"""An explosion's guides: its centre, its floor, and the flights of some pieces."""

from __future__ import annotations

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from ....core.explode.piece_motion import Sliders, Style, piece_state
from ....core.geometry.vectors import Array
from ....framework.declarations.specs import object_of
from ....ui.viewport.shapes import Anchor, Dots, Floor, Guide, Lines, Role, Sphere, polylines
from .. import outputs, sliders
from ..state import ExplodeData, FlightSample

_STEPS = 24


def guides(effect: ExplodeData) -> Iterator[Guide]:
    settings = effect.settings
    distance = sliders.live_values(effect).get("distance", settings.distance)
    if settings.style.lands:
        half_size = abs(distance) + effect.host.empty_display_size / 2
        yield Floor(settings.floor_height, half_size, Anchor.at(effect.host))
    if settings.is_triggered:
        yield Sphere(Role.LIMIT, settings.reach, Anchor.at(settings.trigger))
    centre = settings.places.get("centre")
    if centre and object_of(centre):
        yield Dots(Role.MARK, np.zeros((1, 3)), Anchor.at(centre))
    baked = list(outputs.baked_sources(effect).items())
    for sample in effect.state.get("sample", ()):
        # The pieces of an assembly go with their sources, and all others with the owner.
        source, last = baked[sample["source"]]
        anchor = Anchor.at(source if settings.is_assembly else effect.host)
        scale = np.array(last["scale"]) if settings.is_assembly else 1.0
        paths = _paths(sample, settings.style, distance) / scale
        yield Lines(Role.PATH, polylines(paths), anchor)
        yield Dots(Role.PATH, paths[:, -1], anchor)
        if "middle" in sample and not centre:
            yield Dots(Role.MARK, np.array([sample["middle"]]) / scale, anchor)


def _paths(sample: FlightSample, style: Style, distance: float) -> Array:
    """(pieces, steps, 3). A sweep or an easing changes only the pace, so both are left out."""
    centre, course, rise, drop = np.split(np.array(sample["pieces"])[:, None], [3, 6, 7], axis=2)
    pieces = SimpleNamespace(rise=rise, drop=drop, spin=0.0, tilt=0.0, depth=0.0)
    progress = np.linspace(0.0, 1.0, _STEPS + 1)[:, None]
    plain = Style(gravity=style.gravity, lands=style.lands)
    flown = piece_state(plain, Sliders(progress, distance, 0.0, 1.0), pieces)
    return np.asarray(centre + flown.travel * course - flown.fall * np.array(sample["up"]))
