"""The types that every layer shares. All are immutable, except the live `Pod`."""
