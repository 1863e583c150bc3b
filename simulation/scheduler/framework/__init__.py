"""kube-scheduler's cycle: filter, sample, score and choose a node, or else preempt."""
