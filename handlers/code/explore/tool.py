"""explore."""

from ....base.errors import InvalidParams, Refusal
from ....workspace.call import Call
from ...results.explore import ExploreResult
from ...services import Services
from ...tools.explore import ExploreParams

MAX_QUERY_CHARACTERS = 100_000


def explore(services: Services, call: Call, params: ExploreParams) -> ExploreResult:
    if len(params.query) > MAX_QUERY_CHARACTERS:
        raise Refusal(
            "too_large", f"The query has {len(params.query):,} characters, and the limit is {MAX_QUERY_CHARACTERS:,}."
        )
    if params.housekeeping and params.query:
        raise InvalidParams("`housekeeping` is only for the map, which takes no `query`")
    # Imported late: every daemon loads this module as it starts, and many never explore.
    from .request import ExploreRequest

    return ExploreRequest(services, call, params).result()
