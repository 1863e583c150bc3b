"""The pending pods: which is tried next, and what a pod that failed is waiting for."""
