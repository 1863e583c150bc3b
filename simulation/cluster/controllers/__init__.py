"""The controllers, in layers: each package may use those after it.

autoscaling, then workloads, nodes and services, then storage, then policy.
"""
