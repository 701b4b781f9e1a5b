"""Puts an exam together. `api.build` is the way in.

options        the options of `build`, checked once
selection      which images the exam may use, with `image_list` for files that list images
task           the state that all steps of one build share
streams        searches the graph for the quartets of each category
schedule       merges those streams into the exam's order
classes_first  merges in the questions about a user's own classes
hard           the rows of a hard exam, from its ladders
rows           turns a quartet into rows
"""
