"""What deploy/check runs."""
