"""Copy all of a rig's springs, with their colliders, to another rig or to its other side."""
