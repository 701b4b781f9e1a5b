"""The ladders of a hard exam: quartets whose labels are certain, made harder in steps that keep the label.

size      an ordinary quartet, with its subject at fewer and fewer pixels
cut_outs  which things of a photograph may be cut out, and what their look-alikes are
count     more and more copies of a cut-out, among look-alikes
boxed     the claims that point at things by drawn boxes
which     one of several things of a noun, with its rival closer and closer
rung      what `count` and `which` give: a quartet at a level, with the edits of its views
"""
