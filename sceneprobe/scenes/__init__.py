"""Scenes: reading, cleaning, deriving and rendering them."""
