"""Springs on numbers, transforms and trees of bones."""
