"""The web process: `daphne kubesimweb.asgi:application`."""

import gc
import os

from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.utils.module_loading import import_string

from kubesimweb.common.large_bodies import setting_texts_aside
from kubesimweb.serving.deflating import offer_compression
from kubesimweb.serving.sending import pace_replies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kubesimweb.settings")

# Only here: each request has a thread, and so a connection, of its own. Workers keep one
# connection per process, and fork, which a pool's threads would not survive.
if settings.DATABASES["default"]["ENGINE"].endswith("postgresql"):
    _options = settings.DATABASES["default"]["OPTIONS"]
    # Left to retry for minutes, with ever longer pauses, the pool would be slow to see that the
    # database is back. Once it has given up, the next request tries afresh.
    _pool = {"min_size": 2, "max_size": 20, "timeout": 5, "reconnect_timeout": 3}
    _options.setdefault("pool", _pool)

application = ProtocolTypeRouter(
    {
        "http": setting_texts_aside(get_asgi_application()),
        "websocket": import_string("kubesimweb.urls.sockets"),
    }
)
# By name, as the sockets are: models cannot be imported before Django is set up.
import_string("kubesimweb.serving.receiving.bound_request_bodies")()
pace_replies()
offer_compression()

# A run's chunks become thousands of short-lived objects each. At Python's usual threshold they set
# off full collections, for each of which every viewer and request waits.
gc.freeze()
gc.set_threshold(100_000)
