from datetime import timedelta
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.utils import timezone

from kubesimweb.runs.lifecycle import delete_run
from kubesimweb.runs.models import Run
from kubesimweb.studies.lifecycle import delete_study
from kubesimweb.studies.models import Study

_MAX_DAYS = 36_500


class Command(BaseCommand):
    help = "Deletes the runs and studies that ended long ago. It is safe while the server runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--days", type=int, required=True, help="Keep what ended within this many days."
        )
        parser.add_argument("--dry-run", action="store_true", help="Only count.")

    def handle(self, *args: Any, days: int, dry_run: bool, **_: Any) -> None:
        if not 0 <= days <= _MAX_DAYS:
            raise CommandError(f"--days must be from 0 to {_MAX_DAYS}.")
        cutoff = timezone.now() - timedelta(days=days)
        studies = list(Study.objects.filter(finished_at__lt=cutoff).only("pk"))
        # A study's runs go only with the study, whose answer links to them.
        runs = list(Run.objects.filter(finished_at__lt=cutoff, trial=None).only("input"))
        if not dry_run:
            for study in studies:
                delete_study(study)
            for run in runs:
                delete_run(run)
            call_command("clearsessions")
        verb = "Would delete" if dry_run else "Deleted"
        self.stdout.write(f"{verb}: runs {len(runs)}, studies {len(studies)}.")
