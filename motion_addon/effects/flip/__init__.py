"""A half turn for each of the user's objects, one after another."""
