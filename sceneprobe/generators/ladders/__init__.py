"""The ladders of a hard exam: quartets whose labels are certain, made harder in steps that keep the label.

size      an ordinary quartet, with its subject at fewer and fewer pixels
count     more and more pasted copies of a thing, among look-alikes
cut_outs  for `count`: which things of a photograph may be cut out, and what their look-alikes are
which     one of several things of a noun is pointed out by a drawn box, with its rival closer and closer
boxed     for `which`: the claims that point at things by drawn boxes
rung      the result of `count` and `which`: one quartet at one level, with the edits of its views
"""
