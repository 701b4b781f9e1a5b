"""Finds what the graph lacks, asks about it, and writes the answers back."""
