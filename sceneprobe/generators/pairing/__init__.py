"""Finds twins, and makes quartets of them.

candidates   asks Cypher which images are worth reading
sighting     a claim that one image bears out, and the views in which it may be stated
natural      twins from two photographs
schemes      the ways to repaint one photograph twice
made         twins from one photograph, by mirroring and repainting it
resampled    the first paper's negatives, which have no twin
quartet      what all of them give
"""
