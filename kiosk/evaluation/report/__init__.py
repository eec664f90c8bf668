"""An experiment's results as an HTML page, with tables and plots."""
