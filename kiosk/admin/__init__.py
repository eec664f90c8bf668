"""What operators do, from the window or the command line. Each change is logged with it."""
