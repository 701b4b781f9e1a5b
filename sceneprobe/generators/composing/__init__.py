"""Long statements: a deciding claim (the focus) among true phrases from the graph (its context).

branches   the true phrases that are connected to a focus
context    chooses among them, so that the text does not show which phrase is the focus
sentence   says the focus and its context as one English sentence
"""
