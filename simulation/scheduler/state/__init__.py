"""What a scheduler knows of the cluster: nodes as columns, pods by shape, and other objects."""
