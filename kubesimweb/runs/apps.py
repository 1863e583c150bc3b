from django.apps import AppConfig
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from simulation import InvalidInput
from simulation.scheduler import load_plugin_file


class RunsConfig(AppConfig):
    name = "kubesimweb.runs"

    def ready(self) -> None:
        """Workers need the operator's plugins to run, and web processes to explain."""
        for path in settings.KUBESIM_PLUGINS:
            try:
                load_plugin_file(path)
            except InvalidInput as error:
                raise ImproperlyConfigured(f"KUBESIM_PLUGINS: {error}") from None
