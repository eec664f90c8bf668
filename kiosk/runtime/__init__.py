"""The capture pipeline and live attempts; no Qt."""
