"""Effects that a linked asset brings into a shot.

An effect that is stored in a library is a *source*. For each override of its owner, the shot gets
an *heir*: an ordinary local effect that remembers what it took from the source.
"""
