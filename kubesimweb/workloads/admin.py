from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from kubesimweb.inputs import reading, saving
from kubesimweb.inputs.admin import SavedInputAdmin
from kubesimweb.inputs.forms import ManifestWidget, SavedInputForm, as_validation_error
from kubesimweb.workloads.models import Workload
from simulation import InvalidInput, Source


class WorkloadForm(SavedInputForm[Workload]):
    manifests = forms.CharField(widget=ManifestWidget(rows=30, cols=100), strip=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if reading.is_small(self.instance.size_bytes):
            self.initial["manifests"] = self.instance.pk and self.instance.source().data.decode()
        else:
            field = self.fields["manifests"]
            field.disabled, field.required = True, False
            field.help_text = "It is too big to edit here. Replace it in the dashboard or the API."

    def clean_manifests(self) -> saving.CheckedInput | None:
        if self.fields["manifests"].disabled:
            return None
        # Browsers send every line break of a text area as CRLF.
        data = self.cleaned_data["manifests"].replace("\r\n", "\n").encode()
        if not reading.is_small(len(data)):
            raise ValidationError(
                "This is too big for a form. Upload it in the dashboard or the API."
            )
        try:
            return saving.parse(Workload, [Source("manifests", data)])
        except InvalidInput as error:
            raise as_validation_error(error) from None


@admin.register(Workload)
class WorkloadAdmin(SavedInputAdmin[Workload]):
    form = WorkloadForm

    def save_model(self, request: HttpRequest, obj: Workload, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if parsed := form.cleaned_data["manifests"]:
            saving.store_parsed(obj, parsed)
