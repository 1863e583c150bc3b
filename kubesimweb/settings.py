"""Django's and Celery's settings, for `kubesim serve` and for a team's server.

With nothing in the environment, the database is SQLite and Celery's broker is a folder.
DATABASE_URL and REDIS_URL replace each of those. docs/server.md lists every variable.
"""

import sys
import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any

import dj_database_url
import django_stubs_ext
from csp.constants import NONE, SELF, UNSAFE_INLINE

from kubesimweb import environment as env
from kubesimweb.common.logs import WithoutCredentials, mark_run
from kubesimweb.home import make_home, make_private_database, stored_secret

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).parent
MEGABYTE = 1024 * 1024

# kubesim

KUBESIM_LIMITS = env.limits()
KUBESIM_HOME = make_home()
KUBESIM_TOKEN = env.text("KUBESIM_TOKEN")
KUBESIM_INLINE_INPUT_BYTES = env.number("KUBESIM_INLINE_INPUT_KB", 2048) * 1024
KUBESIM_RUN_SECONDS = env.number("KUBESIM_RUN_SECONDS", 3600)
KUBESIM_RUN_MEMORY_BYTES = env.number("KUBESIM_RUN_MEMORY_MB", 4096) * MEGABYTE
KUBESIM_LEASE_SECONDS = env.number("KUBESIM_LEASE_SECONDS", 15)
KUBESIM_MAX_ATTEMPTS = env.number("KUBESIM_MAX_ATTEMPTS", 10)
KUBESIM_RESULT_CACHE_BYTES = env.number("KUBESIM_RESULT_CACHE_MB", 512) * MEGABYTE
KUBESIM_PLUGINS = env.paths("KUBESIM_PLUGINS")
REDIS_URL = env.text("REDIS_URL")

# Django

DEBUG = env.flag("KUBESIM_DEBUG")
SECRET_KEY = env.text("KUBESIM_SECRET_KEY") or stored_secret("secret-key")
ROOT_URLCONF = "kubesimweb.urls"
ASGI_APPLICATION = "kubesimweb.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py loads the admin's pages.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "servestatic",
    "django.contrib.staticfiles",
    "axes",
    "csp",
    "ninja",  # Without it, the API's docs page loads its scripts from a CDN.
    "kubesimweb.accounts",
    "kubesimweb.workers",
    "kubesimweb.inputs",
    "kubesimweb.clusters",
    "kubesimweb.workloads",
    "kubesimweb.runs",
    "kubesimweb.operations",
    "kubesimweb.studies",
]
# The app only gives `manage.py runserver` its websockets. Importing it starts Twisted's reactor,
# which a worker that forks must not have.
if "runserver" in sys.argv:
    INSTALLED_APPS.insert(0, "daphne")

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "kubesimweb.common.middleware.RemoteGZipMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "kubesimweb.common.middleware.ReleaseConnectionMiddleware",
    "kubesimweb.common.middleware.StatusMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "kubesimweb.accounts.middleware.AccessMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# Static files are served from where they are installed, so there is no collectstatic step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_AUTOREFRESH = True
SERVESTATIC_IMMUTABLE_FILE_TEST = r"^/static/dashboard/assets/"

# Uploads may hold Secrets, so they stay in memory until those are cut out.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE = KUBESIM_LIMITS.input_bytes
DATA_UPLOAD_MAX_NUMBER_FILES = DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

# The database

_database: dict[str, Any] = dict(
    dj_database_url.parse(env.text("DATABASE_URL"), conn_health_checks=True)
    if env.text("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": KUBESIM_HOME / "kubesim.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    if _database["NAME"] != ":memory:":
        make_private_database(Path(_database["NAME"]))
    _options: dict[str, Any] = {
        # A deferred transaction that turns into a write fails at once, without the timeout.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL;PRAGMA secure_delete=ON;"
        f"PRAGMA journal_size_limit={32 * MEGABYTE}",
    }
else:
    _options = {"connect_timeout": 5}
_database["OPTIONS"] = _options | _database.get("OPTIONS", {})
DATABASES = {"default": _database}

# Waking workers and viewers

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_DEFAULT_QUEUE = "runs"
CELERY_TASK_QUEUES: dict[str, Any] = {"runs": {}, "studies": {"routing_key": "studies"}}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 60
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
CHANNEL_LAYERS: dict[str, Any] = {}
if REDIS_URL:
    # Imported here, since the Redis client is slow to load.
    from kubesimweb.workers.redis_url import RedisUrl

    _redis = RedisUrl(REDIS_URL)
    CELERY_BROKER_URL = _redis.for_celery()
    CELERY_BROKER_USE_SSL = _redis.tls_options()
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 15}
    # A worker takes one unacknowledged message for each slot. If it acknowledged on starting a
    # task, it would take more while it is busy, which an idle worker could have used.
    CELERY_TASK_ACKS_LATE = True
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
    # The lease decides who holds a run, so it can go on while Redis is away.
    CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # The layer blocks on a read for 5 s, which is also redis-py's default timeout.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 15, **_redis.tls_options()}]},
    }
else:
    CELERY_BROKER_TRANSPORT = "kubesimweb.workers.broker:Transport"
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(KUBESIM_HOME / "broker")}
    # On a polled transport a worker at its prefetch limit looks again only every two seconds.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0

# Access

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.names("KUBESIM_ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = env.names("KUBESIM_TRUSTED_ORIGINS")
SESSION_COOKIE_NAME = "kubesim_session"
CSRF_COOKIE_NAME = "kubesim_csrf"
LOGIN_URL = LOGOUT_REDIRECT_URL = "/login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "kubesimweb.accounts.roles.RoleBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By name and address together, so that guesses from elsewhere cannot lock the real user out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "kubesim/locked_out.html"
AXES_CLIENT_IP_CALLABLE = "kubesimweb.accounts.passwords.client_address"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # The component library and the editor write their styles into the page.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "font-src": [SELF, "data:"],
        "worker-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

KUBESIM_BEHIND_TLS_PROXY = env.flag("KUBESIM_BEHIND_TLS_PROXY")
if KUBESIM_BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Containers often have no other user, and the advice to pass --uid does not apply to `serve`.
warnings.filterwarnings("ignore", "You're running the worker with superuser")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": WithoutCredentials,
            "fmt": "%(asctime)s %(levelname)s %(name)s%(run)s: %(message)s",
        }
    },
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": "plain", "filters": [mark_run]}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "kubesimweb": {"level": env.text("KUBESIM_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.server": {"level": "INFO"},  # By default it has a handler of its own.
    },
}
