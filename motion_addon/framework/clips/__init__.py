"""A rig's actions as clips, with the effects that follow them baked for each."""
