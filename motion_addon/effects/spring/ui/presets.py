"""A spring's presets, as the menus offer them."""

from ....ui.presets.declaration import Preset, Presets, label_of
from .. import presets

_BUILT_IN = {
    name: Preset(text, presets.PRESETS[name]) for name, text in presets.DESCRIPTIONS.items()
}

PRESETS = Presets(_BUILT_IN, saved=presets.SAVED, is_default=True)
PRESET_ITEMS = [
    ("NONE", "None", "Leave the settings as they are"),
    *((name, label_of(name), preset.description) for name, preset in _BUILT_IN.items()),
]
