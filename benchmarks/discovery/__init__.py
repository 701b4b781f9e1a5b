"""Measures discovery: how right its proposals are, how much work the review desk takes, and the question generator."""
