"""Show the sources in place of the pieces: muted, or only in the viewport, to edit them."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from ...blender.animation import visibility
from ...blender.data import view_layers
from ...blender.data.objects import require_not_in_edit_mode
from ...blender.transaction import Transaction
from ...framework.pieces import hiding
from ...framework.results.muting import MutableByHiding
from ...framework.storage import record
from . import followers, outputs
from .settings import ExplodeSettings
from .state import ExplodeData, ExplodeState

# The constraint that holds an anchor, and so what is attached to it, on its source.
_HOLD = "Muted Explosion"
# On the host, while the sources are shown for editing.
_EDITING = "motion_editing_source"


class ShowsSources(MutableByHiding[ExplodeSettings, ExplodeState]):
    def shown_objects(self, effect: ExplodeData) -> list[Object]:
        return _pieces(effect)

    def set_muted(self, effect: ExplodeData, muted: bool) -> None:
        for source in hiding.sources_of(effect):
            require_not_in_edit_mode(source)
        end_editing(effect)
        super().set_muted(effect, muted)
        for origin, anchor in followers.anchors_of(effect).items():
            _hold(anchor, origin if muted else None)
        if muted:
            hiding.reveal(effect.scene, hiding.to_reveal(effect))
        else:
            hiding.hide_again(effect)
            record.save_state(effect)


def is_editing(host: Object) -> bool:
    return bool(host.get(_EDITING))


def begin_editing(effect: ExplodeData) -> None:
    """Swap the pieces for the sources in the viewport. What renders does not change."""
    view_layers.close_eyes(_pieces(effect), effect.scene)
    for source in hiding.sources_of(effect):
        visibility.enable_in_viewports(source)
    effect.host[_EDITING] = True


def end_editing(effect: ExplodeData) -> None:
    if not is_editing(effect.host):
        return
    del effect.host[_EDITING]
    view_layers.open_eyes(effect.created)
    for source in hiding.sources_of(effect):
        visibility.disable_again(source)


def keep_editing(tx: Transaction, effect: ExplodeData) -> None:
    """Call it before a bake writes. That may make new pieces, or leave old ones to the user."""
    if not is_editing(effect.host):
        return
    host, scene = effect.host, effect.scene

    def swap_again() -> None:
        begin_editing(record.load(host, scene))

    end_editing(effect)
    tx.on_rollback(swap_again)
    tx.on_commit(swap_again)


def _pieces(effect: ExplodeData) -> list[Object]:
    return [*effect.made(outputs.PIECE), *effect.made(outputs.MESH)]


def _hold(anchor: Any, source: Object | None) -> None:
    if old := anchor.constraints.get(_HOLD):
        anchor.constraints.remove(old)
    if source:
        constraint = anchor.constraints.new("COPY_TRANSFORMS")
        constraint.name, constraint.target = _HOLD, source
