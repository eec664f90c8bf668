"""One module for each question that `kiosk evaluate` answers."""
