"""Show a source while it is whole, and its pieces while it is not.

Several effects may stand in for one source, as when a title assembles and later shatters. While
one of them has it apart, the source is hidden, and so are the pieces that the others show for it.
"""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar

from bpy.types import Object, Scene

from ...blender import compat
from ...blender.animation import cues
from ...blender.animation.cues import Cue
from ...blender.data.objects import evaluate
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array
from ...core.remarks import remark
from ..base import AnyEffect, Part
from ..notes import listed_names
from ..protocols import Leftover, is_muted
from ..results import marks
from ..results.muting import MUTED
from ..storage import record
from .hiding import HIDDEN, hidden, shows_sources, sources_of

# On the host of an effect that has one source, which it points at.
_SOURCE = "motion_whole"


class StandsIn(ABC):
    """Its pieces replace the sources that its parts of the role HIDDEN point at."""

    apart: ClassVar[str]
    """The host's custom property that is zero while the sources are whole."""

    @abstractmethod
    def cued_pieces(self, effect: Any) -> list[Part]:
        """The pieces that show for their sources at all times, unless a cue hides them."""


def update(tx: Transaction, effect: AnyEffect, former: Collection[Object] = ()) -> None:
    """After a bake has set the effect's parts. `former` were its sources before."""
    sources = sources_of(effect)
    is_alone = shows_sources(effect) and len(sources) == 1
    tx.set_custom(effect.host, _SOURCE, sources[0] if is_alone else None)
    _note_cues_of_overrides(effect)
    if shows_sources(effect) and "selected" not in effect.state:
        selected = set(evaluate(effect.scene).objects.selected)
        effect.state["selected"] = [source in selected for source in sources]
    wanted = _wanted(effect, sources)
    for obj in cues.following(effect.host):
        # Pieces that a conversion has left to the user still make way for this effect.
        if obj not in wanted and (obj in former or not shows_sources(effect)):
            _end_cue(tx, obj, effect.host)
    for obj, own in wanted.items():
        cues.give(tx, obj, own)
    for source in sources if shows_sources(effect) else ():
        override: Any = source.override_library
        if override and override.reference.animation_data:
            remark(
                f'"{source.name}" is animated in its library, so Blender will not save the drivers '
                "that hide it. Before you render elsewhere, convert this effect to keyframes."
            )


def is_intact(effect: AnyEffect) -> bool:
    if not shows_sources(effect):
        return True
    wanted = _wanted(effect, sources_of(effect))
    return all(cues.are_working(obj, own) for obj, own in wanted.items())


def end(effect: AnyEffect) -> None:
    """For an effect that is being removed."""
    _note_cues_of_overrides(effect)
    with Transaction() as tx:
        for obj in {*cues.following(effect.host), *sources_of(effect)}:
            _end_cue(tx, obj, effect.host)
        tx.set_custom(effect.host, _SOURCE, None)
    # Hiding them also deselected them.
    for source, was in zip(sources_of(effect), effect.state.get("selected", ()), strict=False):
        if was and source.visible_get(view_layer=(layer := evaluate(effect.scene))):
            source.select_set(True, view_layer=layer)


def to_keyframes(tx: Transaction, effect: AnyEffect, frames: Array, is_whole: Array) -> None:
    """From each of these frames on, the sources are whole or are not."""
    host = effect.host
    for obj in cues.following(host):
        cue = next(cue for cue in cues.any_on(obj) if cue.host == host)
        if cue.only_for and host.get(_SOURCE) != obj:
            _end_cue(tx, obj, host)
        else:
            cues.replace_with_keys(tx, obj, cue, frames, is_whole)
    tx.set_custom(host, _SOURCE, None)


def leftovers(scene: Scene) -> list[Leftover]:
    """The cues of owners that have been deleted."""
    animated = [obj for obj in scene.objects if obj.animation_data and not obj.library]
    lost = [obj for obj in animated if not all(cue.host for cue in cues.any_on(obj))]
    if not lost:
        return []
    names = listed_names(sorted(obj.name for obj in lost))
    description = f"A deleted effect has left drivers on the visibility of {names}."
    return [Leftover(description, functools.partial(_end_lost_cues, lost))]


def apart_until(source: Object, scene: Scene, frame: float, ignored: Object | None) -> float | None:
    """If another effect has the source apart at this frame, when that makes it whole, if ever."""
    ends = []
    for other in _standing_in({source}, scene, ignored):
        played = compat.played_curves(other.host.animation_data) if not is_muted(other) else ()
        for curve in (c for c in played if c.data_path == _path(other)):
            keys = [key.co[:] for key in curve.keyframe_points]
            if abs(curve.evaluate(frame)) >= cues.ZERO:
                ends += [at for at, value in keys if at > frame and abs(value) < cues.ZERO][:1]
    return max(ends, default=None)


def source_for(obj: Object, scene: Scene) -> Object:
    """For an effect's owner or cued piece, its one source. Any other object stands for itself."""
    mark = marks.of(obj)
    for host in (host for host in record.hosts() if mark and record.of(host).id == mark.effect):
        effect: Any = record.load(host, scene)
        if len(sources := sources_of(effect)) == 1:
            stand_ins = {host, *(part.data for part in effect.kind.cued_pieces(effect))}
            return sources[0] if obj in stand_ins else obj
    return obj


def _note_cues_of_overrides(effect: AnyEffect) -> None:
    """The record holds the last bake, until this one has succeeded."""
    overrides = {source for source in sources_of(effect) if source.override_library}
    for source in overrides:
        baked = _standing_in({source}, effect.scene, None)
        if baked and not any(source in hidden(each) and not is_muted(each) for each in baked):
            cues.note_earlier_cues(source)


def _path(effect: Any) -> str:
    return f'["{effect.kind.apart}"]'


def _standing_in(sources: set[Object], scene: Scene, ignored: Object | None) -> list[AnyEffect]:
    hosts = [host for host in record.hosts() if isinstance(record.kind_of(host), StandsIn)]
    return [
        record.load(host, scene)
        for host in hosts
        if host != ignored
        and any(p.role == HIDDEN and p.subject in sources for p in record.of(host).parts)
    ]


def _wanted(effect: AnyEffect, sources: list[Object]) -> dict[Object, list[Cue]]:
    """The cues of these sources, and of every effect's pieces of them."""
    effects: list[Any] = [effect, *_standing_in({*sources}, effect.scene, effect.host)]
    plain: dict[Object | None, list[Cue]] = {source: [] for source in sources}
    for each in filter(shows_sources, effects):
        for source in plain.keys() & sources_of(each):
            plain[source].append(Cue(each.host, _path(each), False, f'["{MUTED}"]'))
    pointer = f'["{_SOURCE}"]'
    wanted = {
        source: [
            cue._replace(only_for=pointer * (cue.host.get(_SOURCE) == source))
            for cue in plain[source]
        ]
        for source in sources
    }
    for each in effects:
        for part in each.kind.cued_pieces(each):
            if part.subject in plain and (plain[part.subject] or cues.any_on(part.data)):
                wanted[part.data] = [
                    cue._replace(is_inverted=cue.host == each.host) for cue in plain[part.subject]
                ]
    return {obj: _in_present_order(obj, own) for obj, own in wanted.items()}


def _in_present_order(obj: Object, wanted: list[Cue]) -> list[Cue]:
    present = [cue for cue in cues.any_on(obj) if cue in wanted]
    return list(dict.fromkeys([*present, *wanted]))


def _end_cue(tx: Transaction, obj: Object, host: Object | None) -> None:
    cues.give(tx, obj, [cue for cue in cues.any_on(obj) if cue.host not in {host, None}])


def _end_lost_cues(objects: list[Object]) -> None:
    with Transaction() as tx:
        for obj in objects:
            _end_cue(tx, obj, None)
