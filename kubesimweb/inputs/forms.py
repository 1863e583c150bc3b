"""What the admin's forms share: YAML fields, and Secrets cut out before anything is shown."""

from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError

from kubesimweb.common.status import causes_of
from kubesimweb.inputs.models import SavedInput
from kubesimweb.inputs.reading import redact
from simulation import InvalidInput, Source
from simulation.loading import dump_value, read_value

S = TypeVar("S", bound=SavedInput)


def as_validation_error(error: InvalidInput) -> ValidationError:
    return ValidationError([str(cause) for cause in causes_of(error)])


class ManifestWidget(forms.Textarea):
    """A form with errors shows again what was typed, which must not include a Secret."""

    def __init__(self, rows: int, cols: int) -> None:
        style = "font-family: monospace; width: auto"
        super().__init__({"rows": rows, "cols": cols, "spellcheck": "false", "style": style})

    def format_value(self, value: Any) -> str | None:
        return redact(Source("manifests", value.encode())) if value else None


class YamlField(forms.CharField):
    """A `DocumentField` in a form."""

    def prepare_value(self, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return value
        return dump_value(value)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        try:
            return read_value(text) if text else None
        except InvalidInput as error:
            raise ValidationError([problem.message for problem in error.problems]) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return bool(self.to_python(data) != initial)
        except ValidationError:
            return True


class SavedInputForm(forms.ModelForm[S]):
    read_version = forms.IntegerField(widget=forms.HiddenInput, required=False)

    class Media:
        js = ["kubesim/reload_without_posting.js"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["read_version"] = self.instance.version

    def clean(self) -> dict[str, Any] | None:
        # The admin wraps the whole request in a transaction, so the lock lasts until the save.
        stored = (
            type(self.instance)._default_manager.select_for_update().filter(pk=self.instance.pk)
        )
        if stored.exclude(version=self.cleaned_data.get("read_version")).exists():
            raise ValidationError(
                "Someone changed this since you opened it, so nothing was saved. What you typed "
                "is still below: copy what you need, and reload the page to get their version."
            )
        return super().clean()
