"""One contract, on the folder and on a real S3 server."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import obstore
import pytest

from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import digest
from paperseal.errors import UserError
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.storage.s3 import names_keys, open_bucket
from tests.production.servers import S3, pointed_at

THREE_PARTS = os.urandom(11 << 20)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server, pointed_at(server):
        yield server


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.production)])
def objects(request, tmp_path):
    return ObjectStore(
        request.getfixturevalue("s3").new_url() if request.param == "s3" else (tmp_path / "store").as_uri()
    )


def reason_of(action):
    with pytest.raises(Failure) as raised:
        action()
    return raised.value.reason


@pytest.mark.parametrize("data", [b"", b"small", THREE_PARTS], ids=len)
def test_what_is_put_comes_back(objects, data, tmp_path):
    (tmp_path / "file").write_bytes(data)
    objects.put("a/bytes", data)
    objects.put("a/file", tmp_path / "file")
    writer = objects.writer("a/stream")
    for start in range(0, len(data), 1 << 20):
        writer.write(data[start : start + (1 << 20)])
    writer.close()
    for key in ("a/bytes", "a/file", "a/stream"):
        assert objects.exists(key)
        assert digest(objects.get(key, sha256=digest(data))) == digest(data)


def test_an_unfinished_upload_is_invisible(objects):
    writer = objects.writer("a/partial")
    writer.write(THREE_PARTS)
    assert not objects.exists("a/partial")
    assert list(objects.list("a")) == []


def test_a_missing_object_is_told_from_a_fault(objects):
    objects.put("a/gone", b"x")
    objects.delete("a/gone")
    objects.delete("a/gone")
    assert not objects.exists("a/gone")
    assert objects.get_if_present("a/gone") is None
    assert reason_of(lambda: objects.get("a/gone")) is Reason.OBJECT_MISSING


def test_no_reader_gets_the_whole_of_a_wrong_object(objects):
    objects.put("key", THREE_PARTS)
    got = []
    assert reason_of(lambda: got.extend(objects.chunks("key", sha256=digest(b"other")))) is Reason.CHECKSUM_MISMATCH
    assert sum(map(len, got)) < len(THREE_PARTS)
    assert reason_of(lambda: next(objects.chunks("key", size=1))) is Reason.CHECKSUM_MISMATCH


def test_racing_writers_agree_on_one_winner(objects):
    with ThreadPoolExecutor(8) as pool:
        answers = set(pool.map(lambda number: objects.put_if_absent("a/once", b"%d" % number), range(16)))
    assert answers == {objects.get("a/once")}


def test_a_listing_keeps_to_its_folder(objects):
    before_ms = time.time() * 1000
    for key in ("tenants/a/1", "tenants/a/deep/2", "tenants/ab/3"):
        objects.put(key, key.encode())
    found = list(objects.list("tenants/a"))
    assert {each.key: each.size for each in found} == {"tenants/a/1": 11, "tenants/a/deep/2": 16}
    # S3 gives whole seconds.
    assert all(each.modified_ms > before_ms - 2000 for each in found)
    assert len(list(objects.list(""))) == 3
    assert list(objects.list("nothing")) == []


@pytest.mark.production
def test_a_large_object_goes_to_s3_in_parts(s3):
    url = s3.new_url()
    ObjectStore(url).put("large", THREE_PARTS)
    assert obstore.head(open_bucket(url), "large")["e_tag"].strip('"').endswith("-3")


@pytest.mark.production
@pytest.mark.parametrize("size", [1 << 16, 11 << 20])
@pytest.mark.parametrize("encrypted", [False, True])
def test_the_encryption_setting_reaches_the_servers_disk(s3, monkeypatch, size, encrypted):
    if encrypted:
        monkeypatch.setenv("AWS_SERVER_SIDE_ENCRYPTION", "AES256")
    objects, data = ObjectStore(s3.new_url()), os.urandom(size)
    objects.put("key", data)
    assert digest(objects.get("key")) == digest(data)
    assert any(data[1000:1064] in volume.read_bytes() for volume in s3.folder.glob("*.dat")) != encrypted


@pytest.mark.production
def test_a_wrong_key_is_a_fault_and_not_a_missing_object(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    objects = ObjectStore(s3.new_url())
    for action in (objects.get_if_present, objects.exists, lambda key: objects.put(key, b"")):
        assert reason_of(lambda: action("key")) is Reason.STORAGE_FAULT  # noqa: B023


def test_keys_must_be_named():
    assert not names_keys({"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "half"})
    assert names_keys({"AWS_WEB_IDENTITY_TOKEN_FILE": "/token", "AWS_ROLE_ARN": "role"})


@pytest.mark.production
@pytest.mark.parametrize("url", ["/a/folder", "s3://", "s3://key:secret@bucket", "ftp://bucket"])
def test_a_wrong_address_is_refused_in_words(s3, url):
    with pytest.raises(UserError, match="s3://BUCKET"):
        ObjectStore(url)


def test_a_folder_is_flushed_again_only_if_it_may_have_changed(tmp_path, monkeypatch):
    store, flushed = ObjectStore(tmp_path.as_uri()), []
    monkeypatch.setattr("paperseal.infra.storage.objects.flush_to_disk", flushed.append)

    def flushed_by(key):
        flushed.clear()
        store.put(key, b"data")
        return [path.relative_to(tmp_path).as_posix() for path in flushed]

    assert flushed_by("a/b/1") == ["a/b/1", "a/b", "a", "."]
    # Their times are too recent to show that nothing has changed since.
    assert flushed_by("a/b/2") == ["a/b/2", "a/b", "a", "."]
    for folder in (tmp_path, tmp_path / "a"):
        os.utime(folder, (0, time.time() - 60))
    assert flushed_by("a/b/3") == ["a/b/3", "a/b", "a", "."]
    assert flushed_by("a/b/4") == ["a/b/4", "a/b"]
    (tmp_path / "a" / "c").mkdir()
    assert flushed_by("a/c/1") == ["a/c/1", "a/c", "a"]
