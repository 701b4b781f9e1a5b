"""Defines exams, runs and people's decisions, and how each is stored. It depends on no database and no model.

Start with `statement.py`, which defines an exam's row, and `exam.py`, which reads and writes an exam's file.
"""
