"""How work reaches a worker and survives its death: wake-ups, leases and isolation."""
