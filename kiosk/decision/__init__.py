"""From what was measured of an attempt to a verdict: `decide()` and its ordered checks."""
