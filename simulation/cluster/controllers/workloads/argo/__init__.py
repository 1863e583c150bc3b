"""Argo Rollouts: a Deployment that is updated in steps."""
