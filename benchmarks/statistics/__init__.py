"""Simulations that check intervals, breaking points and the search for weak spots."""
