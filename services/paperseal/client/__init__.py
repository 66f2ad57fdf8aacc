"""The Python client: all that a caller needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from paperseal.client.errors import ApiError, Refused, StillWaiting
from paperseal.client.http import Client
from paperseal.core.forms.output import FieldValue, FormCopy
from paperseal.core.lifecycle.job import State
from paperseal.core.options import Options
from paperseal.core.pages import Page, Word
from paperseal.core.reasons import Reason
from paperseal.core.redaction.marks import Area, Findings, Marks, WordAt
from paperseal.core.review.arrangement import Arrangement, PageTurn
from paperseal.core.review.corrections import Correction
from paperseal.core.review.decisions import Review
from paperseal.core.search.records import Hit
from paperseal.core.status.forms import FormAdded, FormStatus, FormSummary
from paperseal.core.status.job import Explanation, Fault, JobStatus, Submitted
from paperseal.core.status.left_out import LeftOut
from paperseal.core.submission import Receipt
from paperseal.errors import PapersealError, TooNew

if TYPE_CHECKING:
    from paperseal.client.intake import IntakeClient
    from paperseal.evidence.verify import NotVerified, Verified

__all__ = [
    "ApiError",
    "Area",
    "Arrangement",
    "Client",
    "Correction",
    "Explanation",
    "Fault",
    "FieldValue",
    "Findings",
    "FormAdded",
    "FormCopy",
    "FormStatus",
    "FormSummary",
    "Hit",
    "IntakeClient",
    "JobStatus",
    "LeftOut",
    "Marks",
    "NotVerified",
    "Options",
    "Page",
    "PageTurn",
    "PapersealError",
    "Reason",
    "Receipt",
    "Refused",
    "Review",
    "State",
    "StillWaiting",
    "Submitted",
    "TooNew",
    "Verified",
    "Word",
    "WordAt",
]

# These load Kafka's client or the cryptography, which a short command would wait for and never use.
_ON_FIRST_USE = {
    "IntakeClient": "paperseal.client.intake",
    "NotVerified": "paperseal.evidence.verify",
    "Verified": "paperseal.evidence.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_FIRST_USE[name]), name)
