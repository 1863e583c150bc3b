"""Our own kinds: NodePool, PodStream and Scenario."""
