"""The owner's plain properties, which drivers read and users key."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from bpy.types import FCurve, Object

from ...blender import compat
from ...blender.animation import drivers
from ...blender.animation.keys import Channel, all_played_curves, replace_curves
from ...blender.transaction import Transaction
from ...core.explode.trajectories import progress_keys
from ...core.geometry.vectors import Array
from ...framework.declarations.specs import Number, as_stored
from .state import ExplodeData

PROGRESS = "progress"
VARIABLES = {"p": PROGRESS, "d": "distance", "s": "spin", "w": "sweep_width"}
"""The sliders by their variable names in driver expressions, in the order of `Sliders`."""
SETTINGS = tuple(name for name in VARIABLES.values() if name != PROGRESS)

_PROGRESS = Number("Progress", "0 is whole, and 1 is blown apart", 0, 1, None, "FACTOR")


def variable(host: Object, letter: str) -> drivers.Property:
    return drivers.Property(host, _path(VARIABLES[letter]))


def add_progress(host: Object) -> None:
    host[PROGRESS] = 0.0
    _describe(host, PROGRESS, _PROGRESS)


def live_values(effect: ExplodeData) -> dict[str, float]:
    """The sliders' values. A setting that was changed since the bake overrides its slider."""
    written, host = effect.state.get("sliders", {}), effect.host
    live = [name for name in written if written[name] == effect.settings[name]]
    return {name: as_stored(host[name]) for name in live if _is_there(host, name)}


def write(tx: Transaction, effect: ExplodeData) -> None:
    host, settings, specs = effect.host, effect.settings, effect.settings.specs()
    if not _is_there(host, PROGRESS):
        tx.set_custom(host, PROGRESS, 0.0)
        _describe(host, PROGRESS, _PROGRESS)
        if all(curve.data_path != _path(PROGRESS) for curve in all_played_curves(host)):
            effect.state.pop("timing", None)
    for name in set(SETTINGS) - live_values(effect).keys():
        tx.set_custom(host, name, settings[name])
        _describe(host, name, specs[name])
    effect.state["sliders"] = {name: settings[name] for name in SETTINGS}
    host.update_tag()
    _key_progress(tx, effect)


def shape_frame(effect: ExplodeData) -> float:
    """A source that keeps moving is read at the key where Progress leaves 0, or else reaches it."""
    settings = effect.settings
    if not settings.keep_moving:
        return settings.freeze_frame
    if settings.animate and effect.state.get("timing") != _timing(effect):
        return settings.frame_end if settings.assemble else settings.frame_start
    keys = [key.co[:] for curve in progress_curves(effect.host) for key in curve.keyframe_points]
    whole = [at for at, value in keys if not value]
    leaving = [at for (at, value), (_, then) in itertools.pairwise(keys) if then and not value]
    return float([*leaving, *whole, settings.freeze_frame][0])


def progress_curves(host: Object) -> list[FCurve]:
    curves = compat.played_curves(host.animation_data)
    return [curve for curve in curves if curve.data_path == _path(PROGRESS)]


def progress_at(effect: ExplodeData, frames: Array) -> Array:
    """For a sweep, by the keys that Progress has once this bake is done. Else it runs evenly."""
    settings, curves = effect.settings, progress_curves(effect.host)
    if curves and effect.state.get("timing") == _timing(effect):
        return np.array(list(map(curves[0].evaluate, frames.tolist())))
    elapsed = (frames - settings.frame_start) / (settings.frame_end - settings.frame_start)
    return np.asarray(1 - elapsed if settings.assemble else elapsed)


def are_intact(host: Object) -> bool:
    return all(_is_there(host, name) for name in VARIABLES.values())


def _is_there(host: Object, name: str) -> bool:
    return isinstance(host.get(name), int | float)


def _path(name: str) -> str:
    return f'["{name}"]'


def _describe(host: Object, name: str, spec: Any) -> None:
    soft_min, soft_max = spec.soft or (spec.low, spec.high)
    limits = {"min": spec.low, "max": spec.high, "soft_min": soft_min, "soft_max": soft_max}
    slider: Any = host.id_properties_ui(name)
    slider.update(subtype=spec.subtype, description=spec.description, **limits)
    host.property_overridable_library_set(_path(name), True)


def _timing(effect: ExplodeData) -> list[int | str] | None:
    settings = effect.settings
    if not settings.animate:
        return None
    start, end = settings.frame_start, settings.frame_end
    return [start, end, "inward"] if settings.assemble else [start, end]


def _key_progress(tx: Transaction, effect: ExplodeData) -> None:
    """Key Progress if the timing settings have changed. Otherwise the user's keys stay."""
    settings, style = effect.settings, effect.settings.style
    start, end, timing = settings.frame_start, settings.frame_end, _timing(effect)
    if effect.state.get("timing") == timing:
        return
    keys = []
    if timing:
        # A sweep, an easing or gravity sets the pace itself, so Progress then runs evenly.
        bang = not (style.sweeps or style.gravity or style.ease != "LINEAR")
        curve = progress_keys(start, end, bang=bang, inward=settings.assemble)
        keys.append(Channel(_path(PROGRESS), 0, curve, "Explode"))
    replace_curves(tx, effect.host, _path(PROGRESS).__eq__, keys)
    effect.state["timing"] = timing
