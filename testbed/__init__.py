"""Code that both the tests and the benchmarks use: real servers, simulated models, and independent checkers of
labels.
"""
