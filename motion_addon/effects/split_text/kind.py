"""Split Text: an object for each character, word or line of a text, which stays editable."""

from __future__ import annotations

from typing import Any

from bpy.types import ID, Object, Scene

from ...blender.animation import visibility
from ...blender.data.membership import still_in_scenes
from ...blender.data.objects import collections_beside, new_empty, require_not_in_edit_mode
from ...blender.data.timeline import time_stretch
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job, finish, subrange
from ...core.remarks import remark
from ...framework.base import Kind
from ...framework.pieces import glyphs, hiding, source_mesh
from ...framework.protocols import OffersObjects
from ...framework.results import marks
from ...framework.results.muting import MutableByHiding
from ...framework.storage import record
from . import dependants, letters
from .settings import SplitTextSettings
from .state import LETTER, SplitTextData, SplitTextState

_READER = source_mesh.Reader(as_triangles=False, max_faces=5_000_000)


class SplitText(
    Kind[SplitTextSettings, SplitTextState],
    MutableByHiding[SplitTextSettings, SplitTextState],
    OffersObjects[SplitTextSettings, SplitTextState],
):
    name = "SPLIT_TEXT"
    icon = "OUTLINER_OB_FONT"
    settings_type = SplitTextSettings

    @property
    def label(self) -> str:
        return "Split Text"

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        return {"freeze_frame": round(scene.frame_current * time_stretch(scene))}

    def new_host(self, tx: Transaction, scene: Scene, settings: SplitTextSettings) -> Object:
        source = settings.obj
        collections = collections_beside(scene, source)
        host = new_empty(tx, f"{source.name} Split", collections, "PLAIN_AXES", source.data.size)
        host.parent = source
        return host

    def offered(self, effect: SplitTextData) -> list[Object]:
        return effect.made(LETTER)

    def shown_objects(self, effect: SplitTextData) -> list[Object]:
        return effect.made(LETTER)

    def set_muted(self, effect: SplitTextData, muted: bool) -> None:
        for source in hiding.hidden(effect):
            require_not_in_edit_mode(source)
        super().set_muted(effect, muted)
        if muted:
            hiding.reveal(effect.scene, hiding.to_reveal(effect))
        else:
            hiding.hide_again(effect)
            record.save_state(effect)

    def trace(self, effect: SplitTextData) -> Trace:
        trace = Trace(effect.scene)
        source_mesh.trace_source(trace, effect.settings.obj, _READER, with_place=False)
        return trace

    def bake(self, tx: Transaction, effect: SplitTextData) -> Job[None]:
        settings, source = effect.settings, effect.settings.obj
        require_not_in_edit_mode(source)
        whole = yield from subrange(self._read(effect), 0.0, 0.1)
        uncut, units = glyphs.by_unit(effect.scene, whole, settings.by, settings.freeze_frame)
        cut = source_mesh.cut_apart(uncut, uncut.tagged)
        if source_mesh.deforms(effect.scene, source):
            remark(
                f"The letters keep the shape that the text has at frame {settings.freeze_frame}."
            )
        is_first, old_texts = not effect.parts, effect.state.get("texts")
        retyping = yield from subrange(letters.write(tx, effect, cut, units), 0.1, 0.4)
        hiding.hide_only(tx, effect, [source])
        if not is_first and (retyping.added or old_texts != effect.state["texts"]):
            yield from subrange(dependants.update(tx, effect, retyping), 0.4, 1.0)

    def is_intact(self, effect: SplitTextData) -> bool:
        made, hidden = effect.made(LETTER), () if self.is_muted(effect) else hiding.hidden(effect)
        is_whole = len(still_in_scenes(made)) == len(effect.state.get("texts", ()))
        return is_whole and not any(map(visibility.showing_keys, hidden))

    def seal(self, effect: SplitTextData, seal: Seal) -> None:
        for letter in effect.made(LETTER):
            seal.values(letter, "delta_location")

    def outputs(self, effect: SplitTextData) -> set[tuple[ID, Aspect]]:
        aspects: tuple[Aspect, ...] = ("transform", "geometry")
        return {(letter, aspect) for letter in effect.made(LETTER) for aspect in aspects}

    def remove(self, effect: SplitTextData, keep: set[Object]) -> None:
        hidings, dropped = hiding.to_reveal(effect), set(effect.made(LETTER)) - keep
        with Transaction() as tx:
            finish(dependants.update(tx, effect, letters.Retyping([], [], set(), dropped)))
        effect.set_made(LETTER, [])
        super().remove(effect, keep)
        hiding.reveal(effect.scene, hidings)

    def to_keyframes(self, tx: Transaction, effect: SplitTextData) -> Job[None]:
        """Nothing needs keys. The letters become ordinary objects."""
        yield 0.0
        for letter in effect.made(LETTER):
            marks.release(tx, letter)
        hiding.leave_hidden(tx, effect)
        tx.on_commit(lambda: record.erase(effect.host))

    def _read(self, effect: SplitTextData) -> Job[source_mesh.SourceMesh]:
        source, frame, trace = effect.settings.obj, effect.settings.freeze_frame, self.trace(effect)
        trace.place(source)
        with (
            Sampler(effect.scene, trace) as sampler,
            source_mesh.readable(sampler, [source], _READER) as realizers,
        ):
            yield from sampler.run_up(frame)
            whole = source_mesh.read_source(
                source, sampler.at(frame), _READER, realizers.get(source)
            )
        if whole is None:
            raise MotionError(
                f'"{source.name}" has no faces. Set its Fill Mode, or give it a bevel.'
            )
        return whole
