"""A three-way merge of settings: what the shot has changed stays, and the rest follows the library.

The common ancestor is what the library gave at the last merge.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..declarations.settings import RangedSettings
from ..declarations.specs import Input, Names
from ..storage.origin import Origin


class Side(NamedTuple):
    """The library's version of an effect, or the shot's."""

    settings: Any
    switches: Mapping[str, Any]
    """What else follows the library, such as being muted."""

    @property
    def values(self) -> dict[str, Any]:
        """As an `Origin` holds them. A value that merely follows the scene is None."""
        settings = self.settings
        values = {name: settings[name] for name in settings.plain_specs()}
        if isinstance(settings, RangedSettings) and settings.use_scene_range:
            values |= {"frame_start": None, "frame_end": None}
        return dict(json.loads(json.dumps({**values, **self.switches})))

    @property
    def inputs(self) -> dict[str, Any]:
        specs = self.settings.input_specs()
        return {name: self.settings[name] for name, spec in specs.items() if not spec.fixed}


def changed_in_shot(shot: Side, origin: Origin) -> list[str]:
    """The names of the settings and switches that do not follow the library."""
    # A setting that is newer than the last merge had its default then.
    before = {**Side(type(shot.settings)(), {}).values, **origin.values}
    changed = [
        name
        for name, value in shot.values.items()
        if value != before.get(name, value) or (name, value) in origin.kept.items()
    ]
    return changed + [name for name, value in shot.inputs.items() if value != origin.inputs[name]]


def merged(shot: Side, origin: Origin, library: Side) -> tuple[Side, dict[str, Any]]:
    """The result, and the values of the shot's that `Origin.kept` must remember."""
    changed, specs = set(changed_in_shot(shot, origin)), shot.settings.specs()
    before = {**origin.values, **origin.inputs}
    settings, kept, own = {}, {}, shot.values
    for name, spec in specs.items():
        if name not in changed:
            settings[name] = library.settings[name]
        elif isinstance(spec, Names) or (isinstance(spec, Input) and spec.max_count):
            lists = shot.settings[name], before.get(name, ()), library.settings[name]
            settings[name] = _merged_list(*lists)
        elif name in own:
            kept[name] = own[name]
    if isinstance(shot.settings, RangedSettings):
        # The three describe one range, and a bake writes the scene's frames into two of them.
        names = {"use_scene_range", "frame_start", "frame_end"}
        if changed & names or all(side.settings.use_scene_range for side in (shot, library)):
            settings = {name: value for name, value in settings.items() if name not in names}
    switches = {
        name: value if name in changed else library.switches[name]
        for name, value in shot.switches.items()
    }
    return Side(replace(shot.settings, **settings), switches), kept


def _merged_list(shot: Sequence[Any], before: Sequence[Any], library: Sequence[Any]) -> Any:
    """The library's items without those that the shot took out, and then the shot's own."""
    had, has = set(before), set(shot)
    inherited = [item for item in library if item in has or item not in had]
    return tuple(dict.fromkeys([*inherited, *(item for item in shot if item not in had)]))
