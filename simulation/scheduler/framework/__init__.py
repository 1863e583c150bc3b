"""kube-scheduler's cycle: filter, sample, score, choose, and failing that preempt."""
