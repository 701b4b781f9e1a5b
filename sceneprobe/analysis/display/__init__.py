"""Lays findings out for people: as tables for the terminal and Markdown, and as HTML for reports and the dashboard.

The `..._tables.py` modules and `tables.py` build `Table`s of text. `layout.py` puts them in order, and `formats.py`
prints them.
"""
