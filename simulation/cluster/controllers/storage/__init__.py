"""PersistentVolumeClaims and their volumes."""
