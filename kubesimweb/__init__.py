"""The web service and the command line. Importing this package loads neither Django nor Celery."""
