from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from kubesimweb.runs.admin import UserJobAdmin
from kubesimweb.studies import lifecycle
from kubesimweb.studies.models import Study


@admin.register(Study)
class StudyAdmin(UserJobAdmin):
    cancel_one = staticmethod(lifecycle.cancel_study)
    delete_one = staticmethod(lifecycle.delete_study)
    list_display = ["id", "name", "kind", "status", "done", "launched_by", "created_at"]
    list_filter = ["kind", "status"]
    fieldsets = [
        (None, {"fields": ["name", "kind", "status", "done", "sentence", "message", "run_list"]}),
        ("Input", {"fields": ["cluster", "workload", "example"]}),
        ("History", {"fields": ["launched_by", "created_at", "finished_at"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return Study.objects.defer("sealed", "question", "answer", "differences")

    @admin.display(description="Runs")
    def run_list(self, study: Study) -> str:
        url = reverse("admin:runs_run_changelist", query={"trial__study": study.pk})
        return format_html('<a href="{}">{}</a>', url, study.trials.exclude(run=None).count())
