"""The scorers for models that run in this process: one for each *family* of architectures.

The families are chat models (`chat/`), dual encoders (`dual.py`), models with a matching or VQA head (`heads.py`), and
the user's own functions (`function.py`). `registry.py` picks the family of a checkpoint, and `pretrained.py` holds
their common base class.
"""
