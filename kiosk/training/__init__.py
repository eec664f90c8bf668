"""Fitting the shipped background models and calibration, and a site's corrections."""
