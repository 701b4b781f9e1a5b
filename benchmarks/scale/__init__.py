"""Time and memory of commands and pages on large inputs, on both graph engines."""
