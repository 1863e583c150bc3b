from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from kubesimweb.accounts.auth import ANY_ROLE
from kubesimweb.common.bodies import FORM_WITH_FILES
from kubesimweb.common.replies import ERRORS
from kubesimweb.common.status import Cause, causes_of
from kubesimweb.inputs import reading
from kubesimweb.inputs.text import as_editable_text
from kubesimweb.runs.api.bodies import PreviewIn
from simulation import InvalidInput
from simulation.explaining.unfit import Unfit, unfit_pods
from simulation.loading import Description, describe

router = Router()


class Preview(Schema):
    valid: bool
    too_large: bool = Field(description="It was not looked at: save or launch it instead")
    problems: list[Cause]
    description: Description | None
    unfit: list[Unfit] = Field(description="Pods that not even an empty node could hold")
    manifests: str | None = Field(description="What was sent, as YAML to edit, less Secrets")


@router.post(
    "/preview", response={200: Preview, **ERRORS}, auth=ANY_ROLE, openapi_extra=FORM_WITH_FILES
)
def preview(request: HttpRequest, body: PreviewIn) -> Preview:
    """Checks input and stores nothing. Bad input answers 200 too, with its `problems`."""
    answer = Preview(
        valid=False, too_large=False, problems=[], description=None, unfit=[], manifests=None
    )
    sent = body.sources()
    saved_bytes = sum(saved.size_bytes for saved in body.saved_inputs().values())
    if not reading.is_small(saved_bytes + reading.size_of(sent)):
        answer.too_large = True
        return answer
    try:
        answer.manifests = as_editable_text(sent) if sent else None
        scenario = reading.load(body.recipe().sources, partial=bool(body.partial))
    except InvalidInput as error:
        answer.problems = causes_of(error)
        return answer
    answer.valid, answer.description, answer.unfit = True, describe(scenario), unfit_pods(scenario)
    return answer
