"""The REST API: each app's routes under /api/v1, with one way to sign in and one error shape."""

from ninja import NinjaAPI
from ninja.operation import Operation

from kubesimweb.accounts import api as accounts
from kubesimweb.accounts.auth import BY_ROLE
from kubesimweb.clusters.models import Cluster
from kubesimweb.common import errors
from kubesimweb.common.bodies import BodyParser
from kubesimweb.inputs import api as inputs
from kubesimweb.inputs.saved_api import saved_input_router
from kubesimweb.kubeapi import api as kubeapi
from kubesimweb.runs.api import journal, preview, runs
from kubesimweb.studies import api as studies
from kubesimweb.workloads.models import Workload
from simulation.version import ENGINE_VERSION


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients name their methods by it, so it must not change with our modules."""
        return operation.view_func.__name__


api = Api(
    title="kubesim",
    version=ENGINE_VERSION,
    description="Simulate Kubernetes clusters. Every error is a Kubernetes `Status`.",
    urls_namespace="api",
    auth=BY_ROLE,
    parser=BodyParser(),
)
errors.install_handlers(api)

api.add_router("", runs.router, tags=["runs"])
api.add_router("/runs", journal.router, tags=["results"])
api.add_router("/runs", kubeapi.router, tags=["results"])
api.add_router("/studies", studies.router, tags=["studies"])
api.add_router("/clusters", saved_input_router(Cluster), tags=["clusters"])
api.add_router("/workloads", saved_input_router(Workload), tags=["workloads"])
api.add_router("", preview.router, tags=["input"])
api.add_router("", inputs.router, tags=["input"])
api.add_router("", accounts.router, tags=["account"])
