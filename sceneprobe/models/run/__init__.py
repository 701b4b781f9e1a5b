"""Applies a model to exams, and stores the result as runs.

`scoring.py` is the entry point. `plan.py` lists the work, `margins.py` skips what is stored already, `batches.py` or
`ray.py` does the rest, and `pending.py` writes the runs under a name from `names.py`. `imported.py` makes runs from
answers that were given elsewhere.
"""
