"""A hose's presets. They keep its mode, and hold the slither as a fraction of its length."""

import math

from ....ui.presets.declaration import Preset, Presets, over_defaults
from ..settings import HoseSettings

_CHAIN, _ROPE, _TRAIL = ({"mode": mode} for mode in ("CHAIN", "ROPE", "TRAIL"))

PRESETS = Presets(
    over_defaults(
        HoseSettings,
        ARCH=Preset("Spare length rises in an arch", {"roll": 0.0}, _CHAIN),
        SAG=Preset("Spare length hangs down", {"roll": math.pi}, _CHAIN),
        TENTACLE=Preset(
            "Arches, and thins to a round tip", {"taper": 0.85, "caps": "ROUND"}, _CHAIN
        ),
        STRING=Preset("Limp and light, and soon at rest", {"damping": 4.0, "wind": 2.0}, _ROPE),
        HEAVY_CHAIN=Preset(
            "Limp, and swings for a long time",
            {"damping": 0.3, "wind": 0.1, "friction": 0.8},
            _ROPE,
        ),
        GARDEN_HOSE=Preset(
            "Stiff enough to lie in wide bends",
            {"stiffness": 0.15, "damping": 2.0, "wind": 0.3},
            _ROPE,
        ),
        UNDERWATER=Preset(
            "Nearly weightless, and drifts slowly",
            {"stiffness": 0.05, "damping": 6.0, "gravity": 0.1},
            _ROPE,
        ),
        SERPENT=Preset(
            "Winds in wide curves",
            {"slither": 0.06, "wavelength": 0.4, "taper": -0.7, "caps": "ROUND"},
            _TRAIL,
        ),
        WORM=Preset(
            "Wriggles in short waves", {"slither": 0.02, "wavelength": 0.2, "caps": "ROUND"}, _TRAIL
        ),
        TRAIN=Preset("Keeps exactly to the trail", {"slither": 0.0}, _TRAIL),
    ),
    saved=(
        "roll",
        "bend_limit",
        "stiffness",
        "damping",
        "gravity",
        "wind",
        "friction",
        "slither",
        "wavelength",
        "taper",
        "caps",
    ),
    relative=("slither",),
    unit=lambda settings, scene: settings.length,
)
