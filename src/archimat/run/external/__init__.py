"""A user's own program as a Model: templates in, a command, result files out."""
