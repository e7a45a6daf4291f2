"""What is drawn in the 3D view: the guides of effects, and the lines of live tools."""
