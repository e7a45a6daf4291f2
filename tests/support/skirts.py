"""Two running legs of a known shape, under a skirt of any cut."""

import numpy as np
from figures import mesh_object
from rigs import chain, ends, skeleton
from scenery import key

from motion_addon.demo.sculpting import tube_quads

CYCLE = 18
# The head's height, the tail's, and the radii there.
LIMBS = {"Thigh": (0.92, 0.5, 0.08, 0.06), "Shin": (0.5, 0.08, 0.058, 0.04)}
LEGS = {f"{limb}.{side}": shape for side in "LR" for limb, shape in LIMBS.items()}


class Skirted:
    def __init__(self, chains=10, bones=4, waist=0.2, hem=0.27, bottom=0.5, arc=2 * np.pi):
        layout = {"Hips": ((0, 0, 0.95), (0, 0, 1.1), "Root")}
        for name, (top, end, _, _) in LEGS.items():
            x = 0.09 if name.endswith("L") else -0.09
            parent = "Hips" if top > 0.9 else f"Thigh{name[-2:]}"
            layout[name] = (x, 0, top), (x, 0, end), parent
        self.chains = []
        for index, angle in enumerate(np.linspace(0, arc, chains, endpoint=False)):
            out = np.array([np.cos(angle), 0.85 * np.sin(angle), 0])
            top, end = waist * out + (0, 0, 0.98), hem * out + (0, 0, bottom)
            links = chain(bones, top, end, f"Skirt{index}", "Hips")
            layout |= links
            self.chains.append(list(links))
        self.rig = skeleton(layout)
        self.bones = [name for names in self.chains for name in names]
        for name, shape in LEGS.items():
            _add_limb(self.rig, name, layout[name][0][0], *shape)

    def run(self, swing=35, frames=2 * CYCLE + 1, speed=0.0):
        times = np.arange(-3, frames + 2)
        phases = 2 * np.pi * (times - 1) / CYCLE
        for side, shift in (("L", 0), ("R", np.pi)):
            thigh = -np.radians(swing) * np.cos(phases + shift)
            knee = np.radians(45) * (1 - np.sin(phases + shift + 0.5))
            for limb, angles in (("Thigh", thigh), ("Shin", knee)):
                bone = self.rig.pose.bones[f"{limb}.{side}"]
                x, y, z = bone.bone.matrix_local[0][:3]
                turns = np.outer(np.sin(angles / 2), (x, y, z))
                rows = np.column_stack([np.cos(angles / 2), turns])
                key(bone, "rotation_quaternion", dict(zip(times.tolist(), rows, strict=True)))
        places = np.column_stack([0 * times, -speed * times / 24, 0.03 * np.cos(2 * phases)])
        key(self.rig, "location", dict(zip(times.tolist(), places, strict=True)))
        return self

    def joints(self, frames):
        """By frame, chain and joint."""
        both = ends(self.rig, self.bones, frames).reshape(len(frames), len(self.chains), -1, 2, 3)
        return np.concatenate([both[:, :, :1, 0], both[..., 1, :]], axis=2)

    def hem_lengths(self, frames):
        tips = self.joints(frames)[:, :, -1]
        return np.linalg.norm(tips - np.roll(tips, 1, axis=1), axis=2).sum(axis=1)

    def leg_gaps(self, frames):
        """At each frame, the least distance from the cloth to the skin of a leg."""
        joints = self.joints(frames)
        t = np.linspace(0, 1, 7)[:, None, None, None, None]
        across = joints + t * (np.roll(joints, 1, axis=1) - joints)
        cloth = across[..., :-1, :] + t[..., None] * np.diff(across, axis=3)
        points = np.moveaxis(cloth, 2, 0).reshape(len(frames), 1, -1, 3)
        head, tail = np.moveaxis(ends(self.rig, list(LEGS), frames), 2, 0)[:, :, :, None]
        axis = tail - head
        along = (((points - head) * axis).sum(axis=3) / (axis**2).sum(axis=3)).clip(0, 1)
        near, far = np.array(list(LEGS.values()))[:, 2:].T[..., None]
        distances = np.linalg.norm(points - head - along[..., None] * axis, axis=3)
        return (distances - near - along * (far - near)).min(axis=(1, 2))


def _add_limb(rig, name, x, top, end, near, far):
    """Blender's own sphere has its faces in another order each time."""
    latitudes, angles = np.linspace(1.5, -1.5, 8)[:, None], np.linspace(0, 2 * np.pi, 13)[:-1]
    radii, heights = np.where(latitudes > 0, near, far), np.where(latitudes > 0, top, end)
    rings = radii * np.cos(latitudes) * np.exp(-1j * angles)
    z = heights + radii * np.sin(latitudes) + 0 * angles
    points = np.stack([x + rings.real, rings.imag, z], axis=-1).reshape(-1, 3)
    limb = mesh_object(name, points, tube_quads(8, 12))
    limb.vertex_groups.new(name=name).add(range(len(limb.data.vertices)), 1, "REPLACE")
    limb.modifiers.new("Skin", "ARMATURE").object = limb.parent = rig
