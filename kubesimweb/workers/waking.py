"""Tells workers that there is work. If a message is lost, the upkeep thread sends another."""

import logging

from django.db import models
from kombu.exceptions import KombuError

from kubesimweb.celery import app

logger = logging.getLogger(__name__)

WORK_TASK = "kubesim.work"


class Queue(models.TextChoices):
    """Most urgent first. `celery worker -Q runs` sets a worker aside for single runs."""

    RUNS = "runs"
    STUDIES = "studies"


def broker_is_up() -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (KombuError, OSError):
        return False
    return True


def wake_worker(queue: Queue) -> None:
    try:
        with app.connection_for_write() as connection:
            # By default Kombu retries for seconds, which would hold up the HTTP request.
            connection.ensure_connection(max_retries=0)
            app.send_task(
                WORK_TASK,
                args=[queue.value],
                queue=queue.value,
                connection=connection,
                ignore_result=True,
            )
    except (KombuError, OSError) as error:
        logger.warning("the broker is not available, so work stays queued: %s", error)
