"""The Schemathesis findings that are the API's intended behaviour.

Every check is on. A finding is dropped only in the cases below, none of which is a 5xx or a reply
whose status, type, headers or body departs from the description.
"""

import schemathesis
from schemathesis.core.failures import AcceptedNegativeData
from schemathesis.openapi.checks import (
    EnsureResourceAvailability,
    RejectedPositiveData,
    UseAfterFree,
)

# Rules that JSON Schema cannot state: what is a public web address, a short link of ours or a
# cursor that we issued, that a range does not run backwards, and which times can be an expiry.
RULES_BEYOND_THE_SCHEMA = {
    ("invalid_url", "url"),
    ("invalid_code", "short_url"),
    ("invalid_parameter", "cursor"),
    ("invalid_parameter", "to"),
    ("invalid_parameter", "expires_at"),
}

ended_by_their_owner: set[str] = set()


@schemathesis.hook
def after_call(context, case, response) -> None:
    match case.method.upper(), response.status_code:
        case "DELETE", 204:
            ended_by_their_owner.add(case.path_parameters["code"])
        case "PATCH", 200 if response.json()["state"] == "expired":
            ended_by_their_owner.add(case.path_parameters["code"])


@schemathesis.hook
def filter_failure(context, failure, case, response) -> bool:
    match failure:
        case RejectedPositiveData() if response.status_code == 422:
            error = response.json()["error"]
            return (error["code"], error.get("field")) not in RULES_BEYOND_THE_SCHEMA
        case AcceptedNegativeData():
            return not (
                has_blank_date(case) or has_unread_expiry(case, response) or has_bad_item(response)
            )
        case UseAfterFree():
            # Deleting disables a link. Its owner keeps the statistics.
            return not case.path.endswith("/stats")
        case EnsureResourceAvailability() if case.path == "/links/{code}":
            # Schemathesis cannot tell that /account/links/{code} is the same link.
            return case.path_parameters["code"] not in ended_by_their_owner
    return True


def has_blank_date(case) -> bool:
    """A form sends an unused field as empty, so that is taken for no date."""
    fields = (case.query or {}) | (case.body if isinstance(case.body, dict) else {})
    return any(fields.get(name) == "" for name in ("from", "to", "expires_at"))


def has_unread_expiry(case, response) -> bool:
    """Without a key `expires_at` is not read, as the description says."""
    has_expiry = isinstance(case.body, dict) and case.body.get("expires_at") is not None
    return has_expiry and "Authorization" not in response.request.headers


def has_bad_item(response) -> bool:
    """In a bulk call a bad item is refused in its own slot, inside a 200."""
    is_bulk = response.request.path_url.startswith("/v1/links/bulk")
    return is_bulk and any("error" in item for item in response.json()["links"])
