import pytest

pytest.register_assert_rewrite(
    "tests.kubesimweb.faults.in_either_setup", "tests.kubesimweb.faults.rig"
)
