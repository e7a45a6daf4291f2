"""Record Bursts: the scene plays, and each click on a surface becomes an event."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.types import Context

from .... import api
from ....blender.data.timeline import frames_per_second, time_stretch
from ....core.burst.particles import emit, poses
from ....core.burst.playhead import Playhead
from ....core.geometry.vectors import UP
from ....framework.storage import record
from ....ui.add_operator import select_visible
from ....ui.edit_operators import chosen_effect, effect_id_property
from ....ui.live.controls import Action, Controls
from ....ui.live.tool import TAKE_BACK, LiveTool, is_in_3d_view
from ....ui.viewport import overlay
from ..settings import BurstSettings

_MAX_PREVIEW_PARTICLES = 60
# A previewed particle is a streak that covers this fraction of its life.
_STREAK_FRACTION = 0.1
_ACTIONS = (
    TAKE_BACK,
    Action("PAUSE", "Pause", ("SPACE",)),
    Action("PREVIOUS", "Previous Frame", ("LEFT_ARROW",), repeats=True),
    Action("NEXT", "Next Frame", ("RIGHT_ARROW",), repeats=True),
)


class MOTION_OT_record_bursts(LiveTool):
    bl_idname = "motion.record_bursts"
    bl_label = "Record Bursts"
    bl_description = (
        "Play the scene and click to set off bursts. If a burst is active, the new ones are added "
        "to it"
    )
    cursor = "CROSSHAIR"
    controls = Controls("record_bursts", bl_label, _ACTIONS)

    if TYPE_CHECKING:
        effect_id: str
    else:
        effect_id: effect_id_property()

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D view, in Object Mode")
        return is_in_3d_view(context) and context.mode == "OBJECT"

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        scene, active = context.scene, context.active_object
        is_burst = active and record.is_host(active) and record.of(active).kind == "BURST"
        self._burst = (
            chosen_effect(context, self.effect_id, "BURST") if self.effect_id or is_burst else None
        )
        if self._burst and self._burst.missing_inputs:
            raise api.MotionError("The burst is missing an input. Choose another first.")
        self._settings = self._burst.settings if self._burst else BurstSettings()
        bursts = [effect for effect in api.effects(scene=scene) if effect.kind == "BURST"]
        self._particles = {obj for effect in bursts for obj in effect.created}
        self._events: list[api.Event] = []
        self._stretch = time_stretch(scene)
        self._depth = scene.cursor.location.copy()
        first, last = scene.frame_start, scene.frame_end
        if scene.use_preview_range:
            first, last = scene.frame_preview_start, scene.frame_preview_end
        self._playhead = Playhead(scene.frame_current, first, last, frames_per_second(scene))
        cleanup.enter_context(overlay.drawing(self._draw))

    def mouse_down(self, event: Any) -> bool:
        hit = self.view.surface_under(event, self._particles)
        point, normal = hit or (self.view.mouse_point(event, self._depth), UP)
        frame = self._playhead.shown * self._stretch
        self._events.append(api.Event(frame, tuple(point), tuple(normal)))
        return True

    def act(self, action: str) -> None:
        if action == "PAUSE":
            self._playhead.is_playing = not self._playhead.is_playing
        else:
            self._playhead.skip(1 if action == "NEXT" else -1)

    def take_back(self) -> None:
        del self._events[-1:]

    def tick(self, context: Any, seconds: float) -> str:
        playhead = self._playhead
        playhead.advance(seconds)
        if playhead.shown != context.scene.frame_current:
            context.scene.frame_set(playhead.shown)
        overlay.redraw()
        return (
            f"Bursts: {len(self._events)}.   Click: burst   Backspace: take back   Space: "
            f"{'pause' if playhead.is_playing else 'play'}   Arrows: step   "
            "Enter: keep   Esc: cancel"
        )

    def commit(self, context: Any) -> bool:
        if not self._events:
            return False
        if self._burst:
            self._burst.update(events=[*self._burst.settings.events, *self._events])
        else:
            select_visible(context, [api.add_burst(self._events, scene=context.scene).owner])
        return True

    def _draw(self) -> None:
        """Draw a rough preview of the new bursts, which are not baked until the tool ends."""
        rows = np.reshape([[e.frame, *e.position, *e.normal] for e in self._events], (-1, 7))
        frames, positions = rows[:, 0], rows[:, 1:4]
        overlay.dots(positions, overlay.WHITE, 6.0)
        settings, fps = self._settings, self._playhead.fps
        count = min(settings.count, _MAX_PREVIEW_PARTICLES)
        emission = replace(settings.emission, count=count, lifetime_randomness=0.0, stagger=0.0)
        life_fractions = (self._playhead.frame * self._stretch - frames) / (settings.lifetime * fps)
        for row, fraction in zip(rows, life_fractions, strict=True):
            if 0 <= fraction < 1:
                streak = np.array([max(fraction - _STREAK_FRACTION, 0.0), fraction])
                particles = emit(row[None], emission, fps)
                (tails, heads), _, _ = poses(particles, settings.particle_params, streak, fps)
                overlay.lines(tails, heads, overlay.ORANGE)


CLASSES = (MOTION_OT_record_bursts,)
