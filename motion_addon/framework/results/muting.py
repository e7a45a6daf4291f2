"""Mute an effect by hiding what it has made, and bake an effect that is muted."""

from __future__ import annotations

import functools
import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bpy.types import Object, Scene

from ...blender.animation import visibility
from ...blender.data import view_layers
from ...blender.data.objects import evaluate, require_not_in_edit_mode
from ...blender.transaction import Transaction
from ..base import AnyEffect, EffectData, S, T
from ..protocols import BakesUnmuted
from ..storage import record

MUTED = "motion_muted"
"""On the host of a muted effect."""
# On each object that muting has hidden: what it takes to show it again, as JSON.
_HIDING = "motion_muted_hiding"


class MutableByHiding(BakesUnmuted[S, T]):
    @abstractmethod
    def shown_objects(self, effect: EffectData[S, T]) -> list[Object]:
        """The objects that muting hides."""

    def is_muted(self, effect: EffectData[S, T]) -> bool:
        return bool(effect.host.get(MUTED))

    def set_muted(self, effect: EffectData[S, T], muted: bool) -> None:
        # Drivers may read the host's property.
        effect.host.update_tag()
        if not muted:
            show(effect.created)
            return
        objects = self.shown_objects(effect)
        for obj in objects:
            require_not_in_edit_mode(obj)
        _hide(objects, effect.scene)
        effect.host[MUTED] = True


def show(objects: Iterable[Object]) -> None:
    """Take back what muting has done to these objects. What has been shown since stays so."""
    hosts = []
    for obj in objects:
        obj.pop(MUTED, None)
        if note := obj.pop(_HIDING, None):
            hiding: visibility.Hiding = json.loads(note)
            for path, before in hiding.items():
                before["was"] &= getattr(obj, path)
            visibility.reveal(obj, hiding)
            if "hide_viewport" not in hiding:
                hosts.append(obj)
    view_layers.open_eyes(hosts)


@contextmanager
def shown_meanwhile(objects: Iterable[Object], scene: Scene) -> Iterator[None]:
    """For hiding or revealing objects for another reason, which must outlast their muting."""
    hidden = [obj for obj in objects if obj.get(_HIDING)]
    hosts = [obj for obj in hidden if obj.get(MUTED)]
    show(hidden)
    try:
        yield
    finally:
        _hide(hidden, scene)
        for host in hosts:
            host[MUTED] = True


@contextmanager
def unmuted_for_bake(tx: Transaction, effect: AnyEffect) -> Iterator[None]:
    """Afterwards all of the new result is muted, or after a rollback all of the old one."""
    kind = effect.kind
    if not (isinstance(kind, BakesUnmuted) and kind.is_muted(effect)):
        yield
        return
    kind.set_muted(effect, False)
    tx.on_rollback(lambda: kind.set_muted(record.load(effect.host, effect.scene), True))
    evaluate(effect.scene)
    yield
    tx.on_rollback(functools.partial(kind.set_muted, effect, False))
    kind.set_muted(effect, True)


def _hide(objects: Iterable[Object], scene: Scene) -> None:
    objects = [obj for obj in objects if not obj.get(_HIDING)]
    # Blender stops evaluating an object that is disabled in viewports, and a host's transform is
    # still read. So a host's eye is closed instead.
    hosts = list(filter(record.has_record, objects))
    view_layers.close_eyes(hosts, scene)
    with Transaction() as tx:
        for obj in objects:
            paths = ("hide_render",) if obj in hosts else visibility.PATHS
            obj[_HIDING] = json.dumps(visibility.hide(obj, paths))
            visibility.override_keys(tx, obj, paths)
