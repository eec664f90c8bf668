"""What operators do, from the window or the command line. Values come as typed, and each change is logged with it."""
