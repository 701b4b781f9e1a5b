"""Information Maximizing Visual Question Generation (Krishna, Bernstein and Fei-Fei, CVPR 2019)."""
