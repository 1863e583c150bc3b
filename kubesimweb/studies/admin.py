from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from kubesimweb.accounts.auth import actor
from kubesimweb.accounts.roles import can_edit
from kubesimweb.runs.admin import ReadOnlyAdmin
from kubesimweb.studies import lifecycle
from kubesimweb.studies.models import Study


@admin.register(Study)
class StudyAdmin(ReadOnlyAdmin):
    list_display = ["id", "name", "kind", "status", "done", "launched_by", "created_at"]
    list_display_links = ["id", "name"]
    list_filter = ["kind", "status"]
    list_select_related = ["launched_by"]
    search_fields = ["name"]
    actions = ["cancel"]
    fieldsets = [
        (None, {"fields": ["name", "kind", "status", "done", "sentence", "message", "run_list"]}),
        ("Input", {"fields": ["cluster", "workload", "example"]}),
        ("History", {"fields": ["launched_by", "created_at", "finished_at"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return Study.objects.defer("sealed", "question", "answer", "differences")

    def done(self, study: Study) -> str:
        return f"{study.progress:.0%}"

    @admin.display(description="Runs")
    def run_list(self, study: Study) -> str:
        url = reverse("admin:runs_run_changelist", query={"trial__study": study.pk})
        return format_html('<a href="{}">{}</a>', url, study.trials.exclude(run=None).count())

    def has_launch_permission(self, request: HttpRequest) -> bool:
        return can_edit(actor(request))

    @admin.action(description="Cancel selected studies", permissions=["launch"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        cancelled = sum(lifecycle.cancel_study(study) for study in queryset)
        self.message_user(request, f"Cancelled {cancelled} of {len(queryset)}.")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its runs go with it. There may be too many to list."""
        return [f"{study}, and its runs" for study in objs], {"studies": len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Study) -> None:
        lifecycle.delete_study(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Study]) -> None:
        for study in queryset:
            lifecycle.delete_study(study)
