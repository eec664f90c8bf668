"""Synthetic personas that play through the real pipeline."""
