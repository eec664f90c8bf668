"""Reading and writing files: private ones, sheets, arrays and the settings."""
