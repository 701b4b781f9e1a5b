"""Computes *figures*: the value of a metric, such as accuracy, for a run on a slice of an exam, with its 95% interval.

Start with `results.py`. It combines the exam's rows (`items.py`), each run's value on every row (`metrics.py`), the
ways to split the rows (`dimensions.py`) and the statistics (`intervals.py`).
"""
