"""The presets of Animate In and Out. They keep the stagger and the order."""

from ....ui.presets.declaration import Preset, Presets
from ..presets import STYLES, unit_of
from ..settings import POSE

PRESETS = Presets(
    {
        f"{name}_{direction}": Preset(style.description, style.values(), {"direction": direction})
        for direction, styles in STYLES.items()
        for name, style in styles.items()
    },
    saved=("motion", *POSE, "randomness", "hide", "about_middle", "ease", "bounce", "duration"),
    relative=("offset",),
    unit=lambda settings, scene: unit_of(settings.objects),
)
