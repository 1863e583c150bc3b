"""ControllerRevision."""

from simulation.loading.fields import Fields, Validation, dig
from simulation.loading.readers.metadata import CommonFields
from simulation.loading.readers.workloads import read_template
from simulation.model.revisions import ControllerRevision

_HASH_LABEL = "controller-revision-hash"


def read_controller_revision(doc: Fields, common: CommonFields) -> ControllerRevision:
    meta = common["meta"]
    # What is wrong or not simulated in an old template is no concern of the run's.
    aside = Validation()
    template = read_template(
        Fields(dig(doc.data, "data", "spec"), aside), meta.namespace, ("Always",)
    )
    # A StatefulSet labels its pods with the revision's name, and a DaemonSet with its hash.
    label = meta.labels.get(_HASH_LABEL, meta.name)
    return ControllerRevision(**common, label=label, template=None if aside.errors else template)
