"""Who may come in, apart from biometrics."""
