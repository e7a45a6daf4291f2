"""Objects, meshes, curves, rigs, materials and node groups."""
