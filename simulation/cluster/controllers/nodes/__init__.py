"""Node pools, node failures, drains and taint eviction."""
