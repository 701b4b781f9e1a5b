"""Sceneprobe: what a vision-language model can and cannot see."""
