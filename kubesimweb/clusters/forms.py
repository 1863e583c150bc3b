"""A cluster's rows in the admin, checked by the loader just as the API's text is."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from kubesimweb.clusters.models import ColumnRow, OtherObject
from kubesimweb.common import paths
from kubesimweb.common.status import causes_of
from kubesimweb.inputs import reading
from kubesimweb.inputs.forms import as_validation_error
from simulation import InvalidInput


class ColumnRowForm(forms.ModelForm[ColumnRow]):
    def clean_rest(self) -> object:
        rest = self.cleaned_data["rest"]
        if rest is not None and not isinstance(rest, dict):
            raise ValidationError(
                "Write part of a manifest, such as {spec: {unschedulable: true}}."
            )
        return rest

    def clean(self) -> dict[str, Any] | None:
        if self.errors:
            return None
        kind = type(self.instance)
        row = kind(**{name: self.cleaned_data.get(name) for name in (*kind.PATHS, "rest")})
        try:
            reading.load([[row.to_manifest()]], partial=True)
        except InvalidInput as error:
            for cause in causes_of(error):
                column = next((c for c, path in kind.PATHS.items() if path in cause.field), None)
                self.add_error(column, f"{cause.field}: {cause.message}")
        return super().clean()


class OtherObjectForm(forms.ModelForm[OtherObject]):
    def clean_manifest(self) -> object:
        typed = [self.cleaned_data["manifest"]]
        try:
            reading.load([typed], partial=True)
            kept = reading.documents([typed])
        except InvalidInput as error:
            raise as_validation_error(error) from None
        if len(kept) != 1:
            raise ValidationError(
                "Give one object that bears on the simulation. No Secret is stored."
            )
        self.instance.kind = kept[0]["kind"]
        self.instance.name = paths.get(kept[0], "metadata.name") or ""
        return kept[0]
