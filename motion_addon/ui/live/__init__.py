"""What the live tools share: their operator base, their keys, and who gets each event."""
