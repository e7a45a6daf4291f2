"""Deal objects along arcs into a layout."""
