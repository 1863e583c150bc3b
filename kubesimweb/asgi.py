"""The web process: `daphne kubesimweb.asgi:application`."""

import os

from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.utils.module_loading import import_string

from kubesimweb.serving.receiving import bound_request_bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kubesimweb.settings")

# Only here: each request has a thread, and so a connection, of its own. Workers keep one
# connection per process, and fork, which a pool's threads would not survive.
if settings.DATABASES["default"]["ENGINE"].endswith("postgresql"):
    _options = settings.DATABASES["default"]["OPTIONS"]
    _options.setdefault("pool", {"min_size": 2, "max_size": 20, "timeout": 5})

bound_request_bodies()

application = ProtocolTypeRouter(
    {"http": get_asgi_application(), "websocket": import_string("kubesimweb.urls.sockets")}
)
