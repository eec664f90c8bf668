"""The values that every layer shares, and the settings."""
