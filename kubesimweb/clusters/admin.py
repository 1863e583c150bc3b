from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from kubesimweb.clusters.forms import ColumnRowForm, OtherObjectForm
from kubesimweb.clusters.models import Cluster, Node, OtherObject, Pool
from kubesimweb.common.database import DocumentField
from kubesimweb.inputs import reading, saving
from kubesimweb.inputs.admin import SavedInputAdmin
from kubesimweb.inputs.forms import ManifestWidget, SavedInputForm, YamlField, as_validation_error
from simulation import InvalidInput, Source
from simulation.loading.text_editing import edited

# A browser cannot show, nor a form carry, a dump's thousands of rows.
MOST_INLINE_ROWS = 200
_PROBLEMS = "kubesim.cluster_problems"


def _yaml_boxes(*, rows: int, cols: int) -> Any:
    return {DocumentField: {"form_class": YamlField, "widget": ManifestWidget(rows, cols)}}


class RowInline(admin.StackedInline[Any, Cluster]):
    extra = 0
    formfield_overrides = _yaml_boxes(rows=3, cols=32)


class PoolInline(RowInline):
    model = Pool
    form = ColumnRowForm
    fields = [
        ("name", "count"),
        ("allocatable", "zones"),
        ("labels", "taints"),
        ("autoscale", "boot_time"),
        ("rest", "price_per_hour"),
    ]


class NodeInline(RowInline):
    model = Node
    form = ColumnRowForm
    fields = ["name", ("allocatable", "labels"), ("taints", "rest")]


class OtherObjectInline(RowInline):
    model = OtherObject
    form = OtherObjectForm
    formfield_overrides = _yaml_boxes(rows=10, cols=90)


@admin.register(Cluster)
class ClusterAdmin(SavedInputAdmin[Cluster]):
    readonly_fields = ["state", "holds"]

    def holds(self, cluster: Cluster) -> str:
        if cluster.pk is None:
            return "nothing yet"
        pools, nodes, others = _counts(cluster)
        text = f"pools: {pools}, single nodes: {nodes}, other objects: {others}"
        if len(_editable(cluster)) < len(_INLINES):
            text += "\nSome are too many to edit here. Replace them in the dashboard or the API."
        return text

    def get_inlines(self, request: HttpRequest, obj: Cluster | None) -> Any:
        return _editable(obj) if obj and obj.pk else _INLINES

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Rows that are valid one by one may still clash. Then the form is shown again."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except InvalidInput as error:
            request.META[_PROBLEMS] = as_validation_error(error)
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        problems = request.META.get(_PROBLEMS)

        class ClusterForm(SavedInputForm[Cluster]):
            def clean(self) -> dict[str, Any] | None:
                if problems:
                    raise problems
                return super().clean()

        return super().get_form(request, *args, **{**kwargs, "form": ClusterForm})

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """What changed in the rows is patched into the text, from which all rows are made again."""
        cluster = form.instance
        if change and not any(formset.has_changed() for formset in formsets):
            super().save_related(request, form, formsets, change)
            return
        text, before = cluster.source().data.decode(), cluster.manifests_by_position()
        new_forms = (each for formset in formsets for each in formset.extra_forms)
        for position, each in enumerate(new_forms, start=max(before, default=-1) + 1):
            each.instance.position = position
        super().save_related(request, form, formsets, change)
        after = cluster.manifests_by_position()
        changes = [(old, after.pop(position, None)) for position, old in before.items()]
        text = edited(text, changes, list(after.values()), settings.KUBESIM_LIMITS)
        source = Source(cluster.source_name, text.encode())
        saving.store_parsed(cluster, saving.parse(Cluster, [source]))


_INLINES = [PoolInline, NodeInline, OtherObjectInline]


def _editable(cluster: Cluster) -> list[type[RowInline]]:
    if not reading.is_small(cluster.size_bytes):
        return []
    counts = zip(_INLINES, _counts(cluster), strict=True)
    return [inline for inline, count in counts if count <= MOST_INLINE_ROWS]


def _counts(cluster: Cluster) -> tuple[int, int, int]:
    return cluster.pools.count(), cluster.nodes.count(), cluster.others.count()
