"""From the experts' scores to one decision: pure NumPy."""
