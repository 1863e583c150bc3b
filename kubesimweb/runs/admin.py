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
from kubesimweb.runs.models import Run, RunPod
from simulation.loading import dump_value


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["id", "name", "status", "done", "launched_by", "created_at"]
    list_display_links = ["id", "name"]
    list_filter = ["status", "queue"]
    list_select_related = ["launched_by"]
    search_fields = ["name"]
    actions = ["cancel", "rerun"]
    fieldsets = [
        (None, {"fields": ["name", "status", "done", "message", "pod_list", "result"]}),
        ("Input", {"fields": ["cluster", "workload", "parent", "scheduler", "seed", "until_ms"]}),
        ("History", {"fields": ["launched_by", "created_at", "started_at", "finished_at"]}),
        ("Execution", {"fields": ["queue", "worker", "attempt", "losses", "engine_version"]}),
    ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return lookup == "trial__study" or super().lookup_allowed(lookup, value, request)

    def done(self, run: Run) -> str:
        return f"{run.progress:.0%}"

    @admin.display(description="Pods")
    def pod_list(self, run: Run) -> str:
        url = reverse("admin:runs_runpod_changelist", query={"run__id__exact": run.pk})
        return format_html('<a href="{}">{}</a>', url, run.pods.count())

    @admin.display(description="Summary")
    def result(self, run: Run) -> str:
        return format_html("<pre>{}</pre>", dump_value(run.summary)) if run.summary else "-"

    def has_launch_permission(self, request: HttpRequest) -> bool:
        return can_edit(actor(request))

    @admin.action(description="Cancel selected runs", permissions=["launch"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        cancelled = sum(lifecycle.cancel_run(run) for run in queryset)
        self.message_user(request, f"Cancelled {cancelled} of {len(queryset)}.")

    @admin.action(description="Rerun selected runs", permissions=["launch"])
    def rerun(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for run in queryset:
            try:
                self.message_user(request, f"Queued {launching.rerun(run, actor=actor(request))}.")
            except Refusal as refusal:
                self.message_user(request, f"Run {run.pk}: {refusal}", messages.ERROR)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its chunks and pods go with it. There may be too many to list."""
        return [str(run) for run in objs], {"runs": len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        lifecycle.delete_run(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> None:
        for run in queryset:
            lifecycle.delete_run(run)


@admin.register(RunPod)
class RunPodAdmin(ReadOnlyAdmin):
    list_display = ["name", "namespace", "state", "node", "created_ms", "bound_ms", "run_id"]
    search_fields = ["name", "node"]
    show_full_result_count = False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False
