"""Classifiers that each score an utterance against a gallery."""
