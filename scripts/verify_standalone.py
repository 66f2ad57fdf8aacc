"""Verifies one job's folder with nothing of paperseal's: python verify_standalone.py DIR TRUST_FILE [WITNESSES_FILE]

It follows docs/evidence.md, needs only the `cryptography` package, and is short enough to read before you rely on it.
"""

import json
import sys
import tomllib
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

EVIDENCE = ("evidence/events.jsonl", "evidence/manifest.dsse.json", "evidence/manifest.tlog-proof")


def require(holds, otherwise):
    if not holds:
        sys.exit(f"FAILED: {otherwise}")


def signer(keys, role, message, signature):
    for key in (each for each in keys if each["role"] == role):
        try:
            Ed25519PublicKey.from_public_bytes(b64decode(key["public_key"])).verify(signature, message)
        except InvalidSignature:
            continue
        return key
    return require(False, f"a signature is not that of a trusted {role} key")


def require_period(key, seconds):
    start, *ends = (
        datetime.fromisoformat(key[n]).timestamp() for n in ("not_before", "not_after", "revoked") if n in key
    )
    require(start <= seconds <= min(ends, default=seconds), f"key {key['keyid']} was used outside its period")


def opened(text, payload_type, keys, role):
    envelope = json.loads(text)
    body, kind = b64decode(envelope["payload"]), payload_type.encode()
    signed = b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(body), body)
    return body, signer(keys, role, signed, b64decode(envelope["signatures"][0]["sig"]))


def root_from(leaf, index, size, path):
    """RFC 9162, section 2.1.3.2."""
    require(index < size, "the proof's index is outside the log")
    node, last = sha256(b"\0" + leaf).digest(), size - 1
    for sibling in path:
        require(last > 0, "the proof is too long")
        on_the_right = index % 2 or index == last
        node = sha256(b"\1" + (sibling + node if on_the_right else node + sibling)).digest()
        while on_the_right and index and index % 2 == 0:
            index, last = index // 2, last // 2
        index, last = index // 2, last // 2
    require(last == 0, "the proof is too short")
    return node


def cosigners(text, signatures, witnesses):
    """Each listed witness that has signed the checkpoint, with the time that it gives."""
    lines, found = [line.split() for line in signatures.splitlines()], {}
    for name, hint, key in (each["key"].split("+", 2) for each in witnesses["witness"]):
        known = [{"role": "witness", "public_key": b64encode(b64decode(key)[1:])}]
        for data in (b64decode(line[2]) for line in lines if line[1] == name):
            if data[:4].hex() == hint:
                seconds = int.from_bytes(data[4:12])
                signer(known, "witness", f"cosignature/v1\ntime {seconds}\n{text}".encode(), data[12:])
                found[key] = f"{name} at {datetime.fromtimestamp(seconds, UTC).isoformat()}"
    require(len(found) >= max(1, witnesses.get("threshold", len(witnesses["witness"]))), "too few witnesses cosigned")
    return found.values()


def check_files(folder, subjects, events):
    named = {each["annotations"].get("file"): each["digest"]["sha256"] for each in subjects}
    outputs = {name: digest for name, digest in named.items() if name}
    inputs = {f"{number}-": digest for number, digest in enumerate(events[0]["inputs"], 1)}
    inputs["details.json"] = events[0]["body"]["details_sha256"]
    here = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    for name in here:
        start = next((each for each in inputs if name.startswith(f"inputs/{each}")), None)
        if expected := outputs.get(name) or inputs.get(start):
            require(sha256((folder / name).read_bytes()).hexdigest() == expected, f"{name} is altered")
        elif name not in EVIDENCE:
            require(not name.startswith(("output-", "original-")), f"{name} was added")
            print(f"NOT COVERED: {name!a}")
    if missing := sorted(outputs.keys() - set(here)):
        gone = any(each["kind"] == "erased" or each["body"].get("content") == "outputs" for each in events)
        require(gone or len(missing) == len(outputs), f"{missing[0]} is missing")
        print(f"{len(missing)} of the {len(outputs)} output files are not here, and were not checked.")


def verify(folder, trust, witnesses=None):
    keys, evidence = trust["keys"], folder / "evidence"
    bodies, events, hashes = [], [], []
    for number, line in enumerate((evidence / "events.jsonl").read_bytes().splitlines()):
        body, key = opened(line, "application/vnd.paperseal.event.v1+json", keys, "ledger")
        event = json.loads(body)
        require_period(key, event["time_ms"] / 1000)
        require(
            (event["job_seq"], event["previous"]) == (number, hashes[-1] if hashes else None), "the chain is broken"
        )
        bodies, events, hashes = [*bodies, body], [*events, event], [*hashes, sha256(body).hexdigest()]

    body, key = opened(
        (evidence / "manifest.dsse.json").read_bytes(), "application/vnd.in-toto+json", keys, "projector"
    )
    statement = json.loads(body)
    facts = statement["predicate"]
    closing = next((each for each in events if each["kind"] in ("published", "closed")), None)
    require(closing, "no event records the manifest")
    require(closing["body"]["signature"]["manifest_sha256"] == sha256(body).hexdigest(), "this is another manifest")
    require(facts["events"] == hashes[: len(facts["events"])], "the manifest covers other events")
    require_period(key, closing["time_ms"] / 1000)

    proof, checkpoint, signatures = (evidence / "manifest.tlog-proof").read_text(encoding="utf-8").split("\n\n")
    origin, size, root = checkpoint.splitlines()
    require(origin == f"{trust['deployment']}/{facts['tenant']}", "the checkpoint is of another log")
    signer(keys, "projector", f"{checkpoint}\n".encode(), b64decode(signatures.split()[2])[4:])
    path = [b64decode(each) for each in proof.splitlines()[2:]]
    found = root_from(bodies[closing["job_seq"]], closing["tenant_seq"], int(size), path)
    require(found == b64decode(root), "the manifest is not in the log")

    vouching = cosigners(f"{checkpoint}\n", signatures, witnesses) if witnesses is not None else ()

    check_files(folder, statement["subject"], events)
    print(f"Verified: job {facts['job']} was {facts['outcome']}; review: {facts['review']['decision']}.")
    if parent := facts.get("parent"):
        require(parent["manifestSha256"] == events[0]["body"]["parent"]["manifest_sha256"], "it names two parents")
        print(f"It {parent['relation']} job {parent['job']}, whose manifest is {parent['manifestSha256']}.")
    print(
        f"Witnessed by {', '.join(vouching)}." if vouching else "No witness was checked: the operator's word was taken."
    )


if __name__ == "__main__":
    require(len(sys.argv) in (3, 4), "give a job's folder, a trust file and perhaps a list of witnesses")
    require(Path(sys.argv[1]).is_dir(), "name a job's folder. If you have a zip, unpack it first")
    try:
        texts = [(data := Path(name).read_bytes()).decode(json.detect_encoding(data)) for name in sys.argv[2:]]
        verify(Path(sys.argv[1]), json.loads(texts[0]), *map(tomllib.loads, texts[1:]))
    except (OSError, ValueError, LookupError, TypeError) as error:
        require(False, f"a file is missing, or is not in its format ({error!a})")
