"""Keys, drivers and the three kinds of layer."""
