"""Error rates on labelled recordings, and the fitting of backgrounds and thresholds."""
