"""The door controller, and what it rules by: credentials, access rules, limits on guessing, outputs and alerts."""
