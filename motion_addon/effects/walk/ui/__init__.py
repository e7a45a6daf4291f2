"""The walk's operators, its list of takes and its widgets."""

from ....ui.effect_ui import Button, EffectUI
from . import add, cues, record_walk, tools
from .guides import guides
from .presets import PRESETS

UI = EffectUI(
    classes=(*add.CLASSES, *tools.CLASSES, *cues.CLASSES, *record_walk.CLASSES),
    buttons=[
        Button("motion.walk_path", "Walk a Path", "TRACKING"),
        Button("motion.record_walk", "Record Walk", "VIEW_CAMERA"),
    ],
    family="Walks",
    draw_add_options=tools.draw_recording_options,
    draw_object_tools=tools.draw_takes,
    controls=[record_walk.CONTROLS],
    widgets={
        "slope_curve": tools.draw_slope_curve,
        "cues": cues.draw_cues,
        "ignore_cutters": cues.draw_ignore_tools,
    },
    presets=PRESETS,
    guides=guides,
)
