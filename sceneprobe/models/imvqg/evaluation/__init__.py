"""Evaluates a trained question generator by the paper's measures.

`trial.py` has the model generate questions, `judges.py` scores them, and `tables.py` arranges the results.
"""
