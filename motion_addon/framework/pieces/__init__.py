"""What the effects share that replace an object, the source, with its pieces."""
