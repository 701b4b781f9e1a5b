"""Draws conclusions from the figures: rankings, comparisons of runs, failures, the summary and the notes.

Start with `report.py`, which gathers all of them for the command line, the dashboard and the Python API.
"""
