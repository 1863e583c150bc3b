import re
from dataclasses import fields

import pytest
from django.core.exceptions import ImproperlyConfigured

from kubesimweb import environment
from simulation import Limits
from tests.support.servers import ROOT


def test_the_docs_list_exactly_the_settings_that_there_are():
    source = (ROOT / "kubesimweb/settings.py").read_text()
    read = set(re.findall(r'env\.\w+\(\s*"(\w+)"', source))
    limits = {f"KUBESIM_MAX_{limit.name.upper()}" for limit in fields(Limits)}

    documented = re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/server.md").read_text(), re.M)

    assert set(documented) == read | limits | {"KUBESIM_HOME"}


@pytest.mark.parametrize(
    ("read", "value"),
    [
        pytest.param(lambda name: environment.number(name, 1), "1h", id="not a number"),
        pytest.param(lambda name: environment.number(name, 1), "0", id="zero"),
        pytest.param(environment.flag, "maybe", id="not a flag"),
    ],
)
def test_a_bad_value_names_its_variable(monkeypatch, read, value):
    monkeypatch.setenv("KUBESIM_SOMETHING", value)

    with pytest.raises(ImproperlyConfigured, match="KUBESIM_SOMETHING"):
        read("KUBESIM_SOMETHING")
