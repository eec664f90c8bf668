"""The window: door, enrolment and dashboard."""
