from collections.abc import Sequence
from typing import Any, NamedTuple

from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.contrib.contenttypes.models import ContentType
from django.db import models

from kubesimweb.common.bodies import NAME_LENGTH
from kubesimweb.common.database import DocumentField
from kubesimweb.workers.models import Job, JobQuerySet
from simulation import Source
from simulation.loading.redaction.saved_text import Redaction


class Upload(Job):
    """Big files that wait, sealed, for a worker to parse them into a cluster or a workload."""

    target_type = models.ForeignKey(ContentType, models.CASCADE)
    target_id = models.BigIntegerField()
    target = GenericForeignKey("target_type", "target_id")

    objects = JobQuerySet["Upload"].as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"upload {self.pk}"


class UploadData(models.Model):
    """Apart from its upload, since SQLite would rewrite it at each renewal of the lease."""

    upload = models.OneToOneField(Upload, models.CASCADE, primary_key=True)
    sealed = models.BinaryField()

    def __str__(self) -> str:
        return f"data of upload {self.pk}"


class Content(NamedTuple):
    """`value` is what `SavedInput.store` takes."""

    value: Any
    size_bytes: int
    redacted: Sequence[Redaction] = ()


class SavedInput(models.Model):
    """What clusters and workloads share. Each kind decides how it keeps its content."""

    class Status(models.TextChoices):
        READY = "ready"
        PARSING = "parsing"
        INVALID = "invalid"

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    version = models.PositiveIntegerField(default=1, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.READY, editable=False)
    problems = DocumentField(default=list, editable=False)
    description = DocumentField(null=True, editable=False)
    size_bytes = models.BigIntegerField(default=0, editable=False)
    # The credentials that its text has placeholders for.
    redacted = DocumentField(default=list, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    uploads = GenericRelation(Upload, "target_id", "target_type")

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def source_name(self) -> str:
        """Quoted, so that a name such as `nodes.csv` is not taken for the content's format."""
        return f'{self._meta.verbose_name} "{self.name}"'

    @classmethod
    def content_of(cls, sources: Sequence[Source]) -> Content:
        """What to keep of valid sources. It does not use the database."""
        raise NotImplementedError

    def store(self, content: Any) -> None:
        raise NotImplementedError

    def source(self) -> Source:
        """The content, as one file."""
        raise NotImplementedError
