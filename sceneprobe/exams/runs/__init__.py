"""A run is one model's answers to one exam. This package stores runs, and finds them by name or by checkpoint."""
