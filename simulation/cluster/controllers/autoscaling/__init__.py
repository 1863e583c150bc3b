"""The cluster autoscaler, the HorizontalPodAutoscaler, and the load that drives them."""
