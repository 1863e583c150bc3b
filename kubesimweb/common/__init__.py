"""What every app shares: the error format, request bodies, replies and model fields."""
