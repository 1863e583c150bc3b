"""A module for each form that input comes in. Each yields manifests."""
