"""The Celery application: `celery -A kubesimweb worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kubesimweb.settings")

app = Celery("kubesimweb", include=["kubesimweb.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
