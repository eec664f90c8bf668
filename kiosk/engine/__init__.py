"""Enrolment, attempts and the worker threads; no Qt."""
