import socket
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import Error as DatabaseError

from kubesimweb.workers.models import Worker


class Command(BaseCommand):
    help = "Fails unless a worker on this host has a recent heartbeat."
    requires_system_checks = []

    def handle(self, *args: Any, **_: Any) -> None:
        host = socket.gethostname()
        try:
            is_alive = Worker.objects.live().filter(name__endswith=f"@{host}").exists()
        except DatabaseError as error:
            raise CommandError(f"The database is not available: {error}") from None
        if not is_alive:
            raise CommandError(f"No worker on {host} is alive.")
