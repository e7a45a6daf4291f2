"""A walk's presets. They are in metres, whatever the scene's unit scale."""

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import WalkSettings

_LENGTHS = (
    "forward_speed",
    "back_speed",
    "side_speed",
    "run_speed",
    "jump_height",
    "gravity",
    "stride",
    "head_bob",
)

PRESETS = Presets(
    over_defaults(
        WalkSettings,
        STEADICAM=Preset("Glides, and starts and stops gently", {"smoothing": 0.4, "drag": 3.0}),
        HANDHELD=Preset("Dips with each step", {"smoothing": 0.1, "head_bob": 0.04}),
        ARCADE=Preset(
            "Starts and stops at once, and steers in the air",
            {"drag": 15.0, "air_control": 1.0, "gravity": 20.0},
        ),
        MOON=Preset("Slides, and floats through long jumps", {"drag": 2.0, "gravity": 1.62}),
    ),
    saved=(*_LENGTHS, "smoothing", "drag", "air_jumps", "air_control", "cushion"),
    relative=_LENGTHS,
    unit=lambda settings, scene: 1 / scene.unit_settings.scale_length,
)
