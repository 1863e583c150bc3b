"""Text that users bring: previewing it, and saving it as a cluster or a workload."""
