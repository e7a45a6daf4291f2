"""A chain of segments from an anchor to a target, as a skinned armature."""
