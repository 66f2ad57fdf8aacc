"""A retry across an upgrade must get the same job, so these ids, made by the first release, never change."""

import pytest

from paperseal.core.identity import plain_identity
from paperseal.core.media import LAID_OUT
from paperseal.core.options import Options
from paperseal.core.policy import TenantPolicy
from paperseal.core.record import canonical, digest
from paperseal.core.signed_settings import SignedOptions, SignedPolicy
from paperseal.core.submission import Submission, Upload, idempotency_digest, reference_digest

EVERY_OPTION = Options(
    profile="fast", languages="eng+spa", split="1\u20132, 4-", expected_documents=2, skip_review=True, ocr=False
)


def identity(**fields):
    inputs = tuple(Upload(ref="r", sha256=digest(data), size_bytes=1) for data in (b"a", b"b"))
    return plain_identity(Submission(tenant="clinic", submitter="x", inputs=inputs, document_count=2, **fields))


@pytest.mark.parametrize(
    ("fields", "job", "request_begins"),
    [
        ({}, "268d8f8d2eeefd867a00656acbc524ee", "fc9e6d79f100af3b"),
        ({"options": EVERY_OPTION}, "b9fa1fbeb1dde39a1683543c655630f7", "7de204042d95b57d"),
        (
            {"reference_sha256": reference_digest("clinic", "CASE-2041")},
            "3cf5be633ba7c4ebbee3ee0ec270a783",
            "1e9a4b4771f790c9",
        ),
        (
            {"idempotency_key_sha256": idempotency_digest("order-7")},
            "01d4a2fbf1b65a039cf6fc80d7b60829",
            "fc9e6d79f100af3b",
        ),
    ],
)
def test_the_ids_of_the_first_release(fields, job, request_begins):
    assert (identity(**fields).job, identity(**fields).request_sha256[:16]) == (job, request_begins)


def test_a_later_option_counts_only_when_it_is_used():
    assert identity(options=Options(review=False)).job == identity().job
    assert identity(options=Options(review=True)).job != identity().job
    assert SignedOptions.of(Options(review=True)).value.review


def test_the_default_policy_is_signed_as_the_first_release_signed_it_but_for_the_types_that_are_laid_out():
    first_types = tuple(each for each in TenantPolicy().media_types if each not in LAID_OUT)
    signed = canonical(SignedPolicy.of(TenantPolicy(media_types=first_types)).root)
    assert digest(signed) == "0730015483abbf547c66cd8f7f9b0fa75a779c72f32fe650d745d998c9a40f78"
