"""What an operator needs: readiness, metrics and pruning."""
