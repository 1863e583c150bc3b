"""The controllers that own pods, and what they share."""
