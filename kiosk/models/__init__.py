"""Statistical models and networks, with no knowledge of people."""
