"""Cameras, microphones and recordings, as frames and samples on one clock."""
