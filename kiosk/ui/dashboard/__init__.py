"""The operator's views of what the doors see and decide."""
