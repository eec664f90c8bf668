"""Text that people type, parsed into values, and the words that they read."""
