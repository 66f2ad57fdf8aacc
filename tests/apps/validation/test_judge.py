import pytest

from paperseal.apps.validation.judge import judge
from paperseal.core.lifecycle.events import Validated
from paperseal.core.lifecycle.tasks import ReadPage, task_for
from paperseal.core.pages import Page, Word
from paperseal.core.policy import TenantPolicy
from paperseal.core.reasons import Failure
from tests.histories import ENGINE, History

WORD = Word(text="Referral", box=(0.1, 0.1, 0.2, 0.2), confidence=95, line=0, source="ocr")
GOOD = Page(
    width=612,
    height=792,
    turn=0,
    words=(WORD,),
    confidence=95,
    blank=False,
    separator=False,
    unread=False,
    engine=ENGINE,
)
WEAK = GOOD.model_copy(update={"words": (WORD, WORD.model_copy(update={"doubtful": True}))})
BLANK = GOOD.model_copy(update={"words": (), "blank": True, "confidence": 0})
UNREAD = GOOD.model_copy(update={"unread": True, "unread_regions": ((0.1, 0.5, 0.2, 0.52),)})
WORDLESS = GOOD.model_copy(update={"words": ()})


def verdict(pages, *, count=None, order=None, draw=99, **request):
    history = History()
    job_id = history.begin(**request)
    while history.job(job_id).stage != "validation":
        history.do_task(job_id, pages=count or len(pages))
    read = [ReadPage(input=0, index=index, page=page) for index, page in zip(order or range(9), pages, strict=False)]
    found = judge(task_for(history.job(job_id), 0), read, draw=draw, definitions={}.__getitem__)
    return "validated" if isinstance(found, Validated) else found.reason


@pytest.mark.parametrize(
    ("pages", "asked", "expected"),
    [
        ([GOOD, BLANK], {}, "validated"),
        ([GOOD, WEAK], {}, "low_confidence"),
        ([GOOD, WEAK], {"skip_review": True}, "validated"),
        ([GOOD, WEAK], {"split": "1"}, "validated"),
        ([WEAK], {"policy": TenantPolicy(review_below=0)}, "low_confidence"),
        ([WEAK.model_copy(update={"engine": None})], {}, "low_confidence"),
        ([GOOD], {"policy": TenantPolicy(review_below=95)}, "validated"),
        ([GOOD], {"policy": TenantPolicy(review_below=96)}, "low_confidence"),
        ([GOOD, UNREAD], {}, "unread_content"),
        ([WEAK, UNREAD], {}, "low_confidence"),
        ([BLANK, BLANK], {"skip_review": True}, "all_blank"),
        ([WORDLESS], {"skip_review": True}, "no_text"),
        ([WORDLESS], {"ocr": False}, "validated"),
        ([GOOD, BLANK, GOOD], {"split": "blank", "expected_documents": 2}, "validated"),
        ([GOOD, GOOD], {"split": "blank", "expected_documents": 2, "skip_review": True}, "unexpected_document_count"),
        ([GOOD, GOOD], {"split": "blank"}, "no_separator"),
        ([GOOD, BLANK, GOOD], {"split": "barcode", "skip_review": True}, "no_separator"),
        ([GOOD, GOOD], {"split": "barcode", "expected_documents": 1}, "validated"),
        ([GOOD, BLANK], {"split": "blank"}, "validated"),
        ([GOOD], {"review": True}, "review_asked"),
        ([GOOD], {"policy": TenantPolicy(review="all")}, "policy_review"),
        ([GOOD], {"policy": TenantPolicy(review_sample_percent=5), "draw": 4}, "sampled"),
        ([GOOD], {"policy": TenantPolicy(review_sample_percent=5), "draw": 5}, "validated"),
    ],
)
def test_the_verdict(pages, asked, expected):
    assert verdict(pages, **asked) == expected


@pytest.mark.parametrize(
    ("pages", "how"),
    [
        ([GOOD], {"count": 2}),
        ([GOOD, GOOD], {"count": 1}),
        ([GOOD, GOOD], {"order": [1, 0]}),
        ([GOOD.model_copy(update={"width": float("nan")})], {}),
        ([GOOD.model_copy(update={"words": (WORD.model_copy(update={"box": (0.5, 0, 0.4, 1)}),)})], {}),
    ],
)
def test_a_malformed_result_is_rejected_and_never_mended(pages, how):
    with pytest.raises(Failure, match="malformed_result"):
        verdict(pages, **how)
