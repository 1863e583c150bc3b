"""`kubesim serve`: one launcher that keeps a web process and a Celery worker going."""
