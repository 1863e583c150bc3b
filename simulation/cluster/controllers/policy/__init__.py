"""PodDisruptionBudgets and ResourceQuotas, which other controllers must obey."""
