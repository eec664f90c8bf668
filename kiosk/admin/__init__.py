"""What operators do, on typed values."""
