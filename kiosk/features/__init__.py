"""From frames and samples to what the experts score."""
