"""Motion Toolkit: the motion of games, baked yet still editable.

bpy is not imported until `register` is called, so `motion_addon.core` works without Blender.
"""


def register() -> None:
    from .effects.registry import KINDS
    from .framework import record
    from .ui import registration

    if not record.is_registered():
        record.register(KINDS.values())
        registration.register()


def unregister() -> None:
    from .framework import record
    from .ui import registration

    if record.is_registered():
        registration.unregister()
        record.unregister()
