"""The vocabulary that every layer shares: typed, and immutable but for the live `Pod`."""
