"""Motion Toolkit: the motion of games, baked yet still editable.

Blender is only imported on registering, so `motion_addon.core` works without it.
"""


def register() -> None:
    from . import ui
    from .effects.registry import KINDS
    from .framework import record

    if not record.is_registered():
        record.register(KINDS.values())
        ui.register()


def unregister() -> None:
    from . import ui
    from .framework import record

    if record.is_registered():
        ui.unregister()
        record.unregister()
