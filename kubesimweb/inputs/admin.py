from typing import Any, TypeVar

from django.contrib import admin
from django.http import HttpRequest

from kubesimweb.common.status import Cause
from kubesimweb.inputs.models import SavedInput

S = TypeVar("S", bound=SavedInput)


class SavedInputAdmin(admin.ModelAdmin[S]):
    list_display = ["name", "status", "updated_at"]
    search_fields = ["name"]
    readonly_fields = ["state"]

    def state(self, saved: S) -> str:
        return "\n".join([saved.status, *(str(Cause(**problem)) for problem in saved.problems)])

    def save_model(self, request: HttpRequest, obj: S, form: Any, change: bool) -> None:
        obj.version += change
        super().save_model(request, obj, form, change)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its rows go with it. There may be too many to list."""
        return [str(saved) for saved in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []
