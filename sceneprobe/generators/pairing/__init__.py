"""Finds a twin for each claim, and makes a quartet of the two.

A claim's twin is another answer to the same question, with a view of which only that answer is true.

candidates   asks Cypher which images are worth reading
sighting     a claim that one image bears out, and the views in which it may be stated
natural      twins from two photographs
schemes      the ways to edit one photograph into two views
made         twins from one photograph, by mirroring and repainting it
resampled    negatives that are drawn at random and have no twin, for `--negatives resampled`
quartet      the result of all of these
"""
