"""From a rig to the simulation of its sprung bones, and back to their layers."""
