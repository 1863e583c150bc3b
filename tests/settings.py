"""Django's settings for tests: the real ones, on a data folder that is thrown away."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="kubesim-tests-")
for _name in [name for name in os.environ if name.startswith(("KUBESIM_", "DATABASE_", "REDIS_"))]:
    del os.environ[_name]
os.environ["KUBESIM_HOME"] = _home.name

from kubesimweb.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
