"""The Python examples in the docs, run as they are printed."""

import re
import shutil
from pathlib import Path

import pytest

import paperseal.client
from paperseal.tools.credentials import create_key
from tests.harness import digital_pdf

DOCS = Path(__file__).parents[2] / "docs"


def example_in(page):
    (code,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return code


@pytest.mark.parametrize("page", ["api.md", "intake.md"])
@pytest.mark.parametrize("review", ["doubtful", "all"])
def test_an_example_ends_well_whether_or_not_its_job_needs_review(system, tmp_path, monkeypatch, page, review):
    tenant = system.add_tenant(review=f'"{review}"')
    monkeypatch.chdir(tmp_path)
    digital_pdf(tmp_path / "scan.pdf")
    create_key(system.settings.trust_file, tmp_path / "upstream.pem", "upstream", tenant=tenant)
    shutil.copy(system.settings.trust_file, "trust.json")
    code = example_in(page)
    own_values = {
        '"kafka:9092"': repr(system.settings.kafka_bootstrap),
        '"s3://paperseal"': f"{system.settings.store_url!r}, topic_prefix={system.settings.topic_prefix!r}",
        '"clinic"': repr(tenant),
    }
    for printed, ours in own_values.items():
        code = code.replace(printed, ours)
    names = {"url": system.url, "token": system.token(tenant)}
    exec(code, names)
    assert names["job"].state == ("needs_review" if review == "all" else "published")
    assert Path("out", names["job"].job_id, "output-1.pdf").exists() == (review == "doubtful")
    listed = system.client(tenant).jobs(state=str(names["job"].state))
    assert [job.job_id for job in listed] == [names["job"].job_id]


def test_every_exported_error_has_the_one_base():
    exported = [getattr(paperseal.client, name) for name in paperseal.client.__all__]
    errors = [each for each in exported if issubclass(each, Exception)]
    assert len(errors) > 4 and all(issubclass(each, paperseal.client.PapersealError) for each in errors)
