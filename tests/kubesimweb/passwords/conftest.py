from tests.kubesimweb.kubeapi.conftest import kubectl_with  # noqa: F401
