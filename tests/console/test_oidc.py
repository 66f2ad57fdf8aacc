import httpx
import pytest
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from paperseal.apps.api.auth.oidc_settings import OidcSettings
from paperseal.errors import UserError
from paperseal.infra.runtime.environment import load
from paperseal.tools.local.broker import free_ports
from tests.apps.api.replica import api_replica
from tests.apps.api.reviewing import REVIEW_ALL, waiting_digital_job
from tests.console.provider import CLIENT_ID, CLIENT_SECRET, Provider

PERSON = {
    "email": "checker@clinic.example",
    "email_verified": True,
    "paperseal_tenant": "local",
    "paperseal_roles": ["reviewer", "staff"],
}


@pytest.fixture(scope="module")
def provider():
    with Provider() as server:
        yield server


@pytest.fixture(scope="module")
def grants_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("grants") / "grants.toml"
    file.write_text('[local.operator]\ngroups = ["Records office"]\n')
    return file


@pytest.fixture(scope="module")
def url(system, provider, grants_file):
    (port,) = free_ports(1)
    client = {"oidc_client_id": CLIENT_ID, "oidc_client_secret": CLIENT_SECRET, "oidc_grants_file": grants_file}
    with api_replica(
        system, port, oidc_issuer=provider.url, public_url=f"http://127.0.0.1:{port}", **client
    ) as address:
        yield address


def way_back(http, **query):
    """Goes to the provider, and returns the address to which it sends the browser."""
    return http.get(http.get("/console/oidc/start", params=query).headers["location"]).headers["location"]


def refusal(http, callback):
    location = http.get(callback).headers["location"]
    assert http.get("/v1/me").status_code == 401
    return location.removeprefix("/console/#/refused/")


def test_a_reviewer_signs_in_through_the_provider_and_is_named_in_the_evidence(system, provider, url, visit, tmp_path):
    tenant = system.add_tenant(**REVIEW_ALL)
    job = waiting_digital_job(system, tenant, tmp_path)
    page = visit(url)
    provider.claims = PERSON | {"paperseal_roles": []}
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_role("alert")).to_contain_text("no role")
    provider.claims = PERSON | {"paperseal_tenant": tenant}
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Review", "Jobs", "Search", "Forms", "Latency"]
    )
    page.locator("a.name").click()
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Approve and publish").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    with system.client(tenant) as client:
        verified = client.download_verified(client.wait(job.job_id), tmp_path, system.settings.trust_file)
    assert verified.manifest["predicate"]["review"]["reviewer"] == "checker@clinic.example"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"aud": "another-client"}, "provider_failed"),
        ({"aud": "another-client", "azp": CLIENT_ID}, "provider_failed"),
        ({"iss": "another-issuer"}, "provider_failed"),
        ({"exp": 1_000_000_000}, "provider_failed"),
        ({"nonce": "of another sign-in"}, "provider_failed"),
        ({"email_verified": False}, "unverified_email"),
        ({"email": "free text"}, "bad_subject"),
        ({"paperseal_roles": "not-a-reviewer"}, "no_role"),
        ({"paperseal_tenant": None}, "no_tenant"),
        ({"paperseal_tenant": "not-in-the-policy"}, "no_tenant"),
    ],
)
def test_an_id_token_with_one_thing_wrong_gives_no_session(provider, url, change, code):
    provider.claims = PERSON | change
    with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
        assert refusal(http, way_back(http)) == code


def test_what_a_thin_token_lacks_comes_from_userinfo_about_the_same_person(provider, url, monkeypatch):
    provider.claims = {"email": "clerk@clinic.example"}
    userinfo = provider.claims | {"email_verified": True, "groups": ["Everyone", "Records office"]}
    with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
        monkeypatch.setattr(provider, "userinfo", userinfo | {"sub": "someone else"})
        assert refusal(http, way_back(http)) == "provider_failed"
        monkeypatch.setattr(provider, "userinfo", userinfo)
        http.get(way_back(http))
        assert http.get("/v1/me").json()["roles"] == ["operator"]


def test_a_grant_applies_without_a_restart(provider, url, grants_file):
    provider.claims = {"email": "New.Starter@clinic.example", "email_verified": True}
    with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
        assert refusal(http, way_back(http)) == "no_role"
        with grants_file.open("a") as file:
            file.write('[local.submitter]\nsubjects = ["new.starter@clinic.example"]\n')
        http.get(way_back(http))
        assert http.get("/v1/me").json()["roles"] == ["submitter"]


@pytest.mark.parametrize(
    ("then", "place"), [("#/jobs?state=published", "#/jobs?state=published"), ("//elsewhere.example", ""), ("#/\n", "")]
)
def test_a_sign_in_returns_only_to_a_place_in_the_console(provider, url, then, place):
    provider.claims = PERSON
    with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
        assert http.get(way_back(http, then=then)).headers["location"] == f"/console/{place}"


def test_an_id_token_signed_with_another_key_gives_no_session(provider, url, monkeypatch):
    provider.claims = PERSON
    monkeypatch.setattr(provider, "key", RSAKey.generate_key(2048))
    with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
        assert refusal(http, way_back(http)) == "provider_failed"


def test_a_sign_in_can_be_finished_only_by_the_browser_that_began_it(provider, url):
    provider.claims = PERSON
    first, second = (httpx.Client(base_url=url, trust_env=False, timeout=90) for _ in range(2))
    callback = way_back(first)
    assert refusal(second, callback) == "expired"
    way_back(second)
    assert refusal(second, callback) == "expired"
    first.get(callback)
    assert first.get("/v1/me").json()["roles"] == ["reviewer"]


@pytest.mark.parametrize(
    ("issuer", "hint"), [("http://id.example", "https://"), ("https://id.example", "PAPERSEAL_OIDC_CLIENT_ID")]
)
def test_a_wrong_setting_is_named(monkeypatch, issuer, hint):
    monkeypatch.setenv("PAPERSEAL_OIDC_ISSUER", issuer)
    with pytest.raises(UserError, match=hint):
        load(OidcSettings)


def test_doctor_names_a_wrong_issuer_and_an_unknown_tenant(system, provider):
    def verdict(**more):
        settings = {"PUBLIC_URL": "https://seal.example", "OIDC_CLIENT_ID": CLIENT_ID, "OIDC_ISSUER": provider.url}
        said = system.cli("doctor", "api", **{f"PAPERSEAL_{name}": value for name, value in (settings | more).items()})
        return next(line for line in said.stdout.splitlines() if line.split()[1] == "sign-in")

    assert verdict().startswith("ok") and "https://seal.example/console/oidc/callback" in verdict()
    assert f"the provider's own, {provider.url}." in verdict(OIDC_ISSUER=provider.url + "/")
    assert "the policy lacks: clinik" in verdict(OIDC_TENANT="clinik")
