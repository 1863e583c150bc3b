from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from kubesimweb.accounts.auth import actor
from kubesimweb.accounts.roles import can_edit
from kubesimweb.common.status import Refusal
from kubesimweb.runs import launching, lifecycle
from kubesimweb.runs.models import Run, RunPod, UserJob
from simulation.loading import dump_value


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


class UserJobAdmin(ReadOnlyAdmin):
    """For runs and studies. Each has its own way to be cancelled and to be deleted."""

    cancel_one: Callable[[Any], bool]
    delete_one: Callable[[Any], None]
    list_display_links = ["id", "name"]
    list_select_related = ["launched_by"]
    search_fields = ["name"]
    actions = ["cancel"]

    def done(self, job: UserJob) -> str:
        return f"{job.progress:.0%}"

    def has_launch_permission(self, request: HttpRequest) -> bool:
        return can_edit(actor(request))

    @admin.action(description="Cancel selected %(verbose_name_plural)s", permissions=["launch"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        cancelled = sum(map(self.cancel_one, queryset))
        self.message_user(request, f"Cancelled {cancelled} of {len(queryset)}.")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list all that is deleted with them, which may be millions of rows."""
        lines = [f"{job}, and all that belongs to it" for job in objs]
        return lines, {self.opts.verbose_name_plural: len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: UserJob) -> None:
        self.delete_one(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for job in queryset:
            self.delete_one(job)


@admin.register(Run)
class RunAdmin(UserJobAdmin):
    cancel_one = staticmethod(lifecycle.cancel_run)
    delete_one = staticmethod(lifecycle.delete_run)
    list_display = ["id", "name", "status", "done", "launched_by", "created_at"]
    list_filter = ["status", "queue"]
    actions = ["cancel", "rerun"]
    fieldsets = [
        (None, {"fields": ["name", "status", "done", "message", "pod_list", "result"]}),
        ("Input", {"fields": ["cluster", "workload", "parent", "scheduler", "seed", "until_ms"]}),
        ("History", {"fields": ["launched_by", "created_at", "started_at", "finished_at"]}),
        ("Execution", {"fields": ["queue", "worker", "attempt", "losses", "engine_version"]}),
    ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return lookup == "trial__study" or super().lookup_allowed(lookup, value, request)

    @admin.display(description="Pods")
    def pod_list(self, run: Run) -> str:
        url = reverse("admin:runs_runpod_changelist", query={"run__id__exact": run.pk})
        return format_html('<a href="{}">{}</a>', url, run.pods.count())

    @admin.display(description="Summary")
    def result(self, run: Run) -> str:
        return format_html("<pre>{}</pre>", dump_value(run.summary)) if run.summary else "-"

    @admin.action(description="Rerun selected runs", permissions=["launch"])
    def rerun(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for run in queryset:
            try:
                self.message_user(request, f"Queued {launching.rerun(run, actor=actor(request))}.")
            except Refusal as refusal:
                self.message_user(request, f"Run {run.pk}: {refusal}", messages.ERROR)


@admin.register(RunPod)
class RunPodAdmin(ReadOnlyAdmin):
    list_display = ["name", "namespace", "state", "node", "created_ms", "bound_ms", "run_id"]
    search_fields = ["name", "node"]
    show_full_result_count = False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False
