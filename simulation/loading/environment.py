"""The limits as settings of the command line and the server."""

from collections.abc import Mapping
from dataclasses import fields

from simulation.model.errors import InvalidInput, Problem
from simulation.model.limits import Limits
from simulation.model.quantities import parse_amount

# The JSON library goes no deeper than 254, and a few levels are our own.
_MAX_NESTING_DEPTH = 200


def _variable(limit: str) -> str:
    return f"KUBESIM_MAX_{limit.upper()}"


def past_limit(what: str, limit: str, limits: Limits) -> str:
    """The message for input that is past one of the limits."""
    return f"{what}: the limit is {getattr(limits, limit):,}, and {_variable(limit)} sets it"


def limits_from_environment(environ: Mapping[str, str]) -> Limits:
    """The limits, each of which a KUBESIM_MAX_ variable may set to a quantity such as 1Gi."""
    values: dict[str, int] = {}
    problems = []
    for limit in fields(Limits):
        if text := environ.get(_variable(limit.name)):
            try:
                values[limit.name] = parse_amount(limit.name, text)
            except ValueError as error:
                problems.append(Problem(str(error), field=_variable(limit.name)))
    if values.get("nesting_depth", 0) > _MAX_NESTING_DEPTH:
        message = f"must be {_MAX_NESTING_DEPTH} or less"
        problems.append(Problem(message, field=_variable("nesting_depth")))
    if problems:
        raise InvalidInput(problems)
    return Limits(**values)
