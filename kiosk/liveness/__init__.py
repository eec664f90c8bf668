"""Checks that a live person is speaking."""
