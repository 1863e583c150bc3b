import pytest

from simulation.journal import RowKind
from simulation.journal.chunk import KIND
from tests.support.invariants import assert_legal_transitions, run_checked
from tests.support.random_scenarios import scenario_of


@pytest.mark.parametrize("seed", range(60))
def test_invariants_hold_at_every_step_and_the_journal_agrees_with_the_engine(seed):
    run = run_checked(scenario_of(seed))

    assert run.states
    run.assert_journal_agrees_with_engine()


def test_the_checker_notices_an_illegal_transition():
    (chunk,) = run_checked(scenario_of(1)).chunks
    kinds = chunk.columns[KIND]
    kinds[kinds == RowKind.POD_BOUND] = RowKind.POD_RUNNING

    with pytest.raises(AssertionError, match="pending"):
        assert_legal_transitions([chunk])
