"""The summary: the paragraphs in plain English that a report opens with. `paragraphs.py` assembles them."""
