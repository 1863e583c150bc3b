from typing import Any

from channels.routing import URLRouter
from django.contrib import admin
from django.contrib.auth import views as auth_views
from django.db.models import CharField, TextField
from django.urls import path, re_path

from kubesimweb import pages
from kubesimweb.accounts import passwords
from kubesimweb.accounts.sockets import RefuseSocket, signed_in_only
from kubesimweb.api import api
from kubesimweb.common.search import ContainsInAnyCase
from kubesimweb.kubeapi import views as kubeapi
from kubesimweb.operations import views as operations
from kubesimweb.runs.streaming.consumer import RunConsumer

CharField.register_lookup(ContainsInAnyCase)
TextField.register_lookup(ContainsInAnyCase)

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "kubesim admin"

urlpatterns = [
    path("healthz", operations.healthz),
    path("readyz", operations.readyz),
    path("metrics", operations.metrics),
    path("login", passwords.sign_in, name="login"),
    path("logout", auth_views.LogoutView.as_view(), name="logout"),
    path("password", passwords.change, name="password_change"),
    path("password/changed", passwords.changed, name="password_change_done"),
    path("admin/login/", pages.admin_login),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("api/kube/<int:run_id>/<at>/<path:path>", kubeapi.serve, name="kubeapi"),
    re_path(r"^(?!(?:api|admin|static|ws)(?:/|$))", pages.dashboard, name="dashboard"),
]

# Django's types for `path` know nothing of ASGI applications.
_run_socket: Any = RunConsumer.as_asgi()
_no_socket: Any = RefuseSocket.as_asgi()
socket_urlpatterns: list[Any] = [
    path("ws/runs/<int:run_id>", _run_socket),
    re_path("", _no_socket),
]
sockets = signed_in_only(URLRouter(socket_urlpatterns))

handler400 = pages.bad_request
