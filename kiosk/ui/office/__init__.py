"""The pages on which an operator runs the site."""
