"""Keeps passwords out of what is stored and shown.

| File | Job |
|---|---|
| `autoscaler.py` | The flags of a cluster autoscaler that a run follows |
| `detection.py` | Finds the parts of a value that look like credentials |
| `manifests.py` | A manifest as a run keeps it |
| `saved_text.py` | A user's text less its credentials, with every other byte in place |
| `secrets.py` | A user's text less its Secrets and kubeconfigs |
| `tables.py` | A CSV trace less the credentials in its unread columns |
"""
