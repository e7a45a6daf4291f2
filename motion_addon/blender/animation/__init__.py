"""Keys, drivers, and the layers on objects, bones and properties."""
