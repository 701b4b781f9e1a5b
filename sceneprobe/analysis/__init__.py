"""Turns exams and the scores of runs into reports.

- `figures/` computes metrics with their confidence intervals.
- `findings/` ranks and compares runs, and writes the summary and the notes.
- `weakness/` searches for the parts of an exam on which a model is weak.
- `audit/` tests whether an exam can be passed without its images.
- `display/` lays all of that out as tables and HTML.
- `exports/` writes exams for other tools.

`api.py` holds the Python API's functions for all of these but the audit and exports.
"""
