"""Springs on an object, on bones, or on any keyed number."""
