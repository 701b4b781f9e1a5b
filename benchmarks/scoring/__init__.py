"""The speed and precision of scoring, beside lmms-eval and llama.cpp."""
