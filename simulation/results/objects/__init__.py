"""Kubernetes objects as they stood at some time, with their status."""
