from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import connection, transaction

from kubesimweb.clusters.models import Cluster
from kubesimweb.inputs import saving
from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.passwords import scrub_input
from kubesimweb.studies.models import Study
from kubesimweb.studies.passwords import scrub_study
from kubesimweb.workloads.models import Workload
from simulation import InvalidInput


class Command(BaseCommand):
    help = (
        "Replaces the passwords that release 0.1.0 stored with placeholders, for good. "
        "Requests wait while it then rewrites the database's files."
    )

    def handle(self, *args: Any, **_: Any) -> None:
        self._left: list[str] = []
        saved, runs = self._scrub_saved_inputs(), self._scrub_runs()
        _rewrite_files()
        self.stdout.write(f"Scrubbed: clusters and workloads {saved}, runs {runs}.")
        if self._left:
            raise CommandError("\n".join(["These were left as they are:", *self._left]))

    def _scrub_saved_inputs(self) -> int:
        count = 0
        for kind in (Cluster, Workload):
            for pk, name in list(kind.objects.values_list("pk", "name")):
                try:
                    count += saving.scrub(kind, pk)
                except InvalidInput as error:
                    self._left.append(f"{kind._meta.verbose_name} {name} is not valid: {error}")
        return count

    def _scrub_runs(self) -> int:
        count = 0
        old = RunInput.objects.filter(holds_passwords=True)
        for pk in list(old.values_list("pk", flat=True)):
            runs, studies = Run.objects.filter(input=pk), Study.objects.filter(inputs__input=pk)
            if busy := runs.unfinished().first() or studies.unfinished().first():
                self._left.append(f"{busy} has not ended. Run this again once it has.")
            elif run_input := old.filter(pk=pk).first():
                with transaction.atomic():
                    for study in studies:
                        scrub_study(study)
                    scrub_input(run_input)
                count += runs.count()
        # These failed or were cancelled before their inputs were read.
        for study in Study.objects.filter(inputs=None, finished_at__isnull=False):
            scrub_study(study)
        return count


def _rewrite_files() -> None:
    """Both databases keep the former version of a row in their files until then."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            is_blocked, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_blocked:
                raise CommandError("A backup or a long read holds the former rows. Try again.")
        else:
            for table in connection.introspection.table_names(cursor):
                cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(table)}")
