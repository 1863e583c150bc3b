from collections.abc import Sequence

from django.db import models

from kubesimweb.inputs.models import Content, SavedInput
from kubesimweb.inputs.text import text_to_store
from simulation import Source


class Workload(SavedInput):
    @classmethod
    def content_of(cls, sources: Sequence[Source]) -> Content:
        text, redacted = text_to_store(sources)
        return Content(text, len(text.encode()), redacted)

    def store(self, content: str) -> None:
        WorkloadText.objects.update_or_create(workload=self, defaults={"text": content})

    def source(self) -> Source:
        texts = WorkloadText.objects.filter(workload=self).values_list("text", flat=True)
        return Source(self.source_name, (texts.first() or "").encode())


class WorkloadText(models.Model):
    """Apart from its workload, so that listing workloads does not read their text."""

    workload = models.OneToOneField(Workload, models.CASCADE, primary_key=True)
    text = models.TextField()

    def __str__(self) -> str:
        return f"text of workload {self.pk}"
