"""A game character: a skinned rig with a tail, and several actions."""

import bpy
from clips import played, skinned
from rigs import tailed
from scenery import go, key

from motion_addon import api

SWAY = {1: (0, 0, 0), 7: (0.5, 0, 0), 13: (0, 0, 0)}
RANGES = {"Idle": (1, 9), "Lunge": (3, 15), "Sway": (1, 13)}
CYCLES = {"Idle", "Sway"}


def new_action(rig, name, values, path="location", bone="Root", interpolation="BEZIER"):
    """It has no user but a fake one, and the bone is left at rest."""
    play(rig, None)
    key(rig.pose.bones[bone], path, values, interpolation)
    action = rig.animation_data.action
    action.name, action.use_fake_user = name, True
    play(rig, None)
    return action


def play(rig, action):
    """From the rest pose."""
    animation = rig.animation_data_create()
    animation.action = action
    if action and hasattr(action, "slots"):
        animation.action_slot = action.slots[0]
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    go(1)


def character(**spring):
    """Returns the rig and its spring, which is baked for Sway. Idle keys only a rotation."""
    rig, bones = tailed(3)
    skinned(rig, bones)
    new_action(rig, "Idle", {1: (1, 0, 0, 0), 9: (1, 0, 0, 0)}, "rotation_quaternion")
    new_action(rig, "Lunge", {3: (0, 0, 0), 8: (1, 0, 0), 15: (1, 0, 0)})
    play(rig, new_action(rig, "Sway", SWAY))
    return rig, api.add_spring(rig, bones=bones, **{"duration": 0.4, "bounce": 0.6, **spring})


def by_hand(rig, spring, name, offsets):
    """What shows this long after the start, if a user assigns the action and sets the range."""
    start, end = RANGES[name]
    play(rig, bpy.data.actions[name])
    spring.update(frame_start=start, frame_end=end, loop=name in CYCLES)
    return played([min(start + offset, end) for offset in offsets])
