"""Verifies one job's folder with nothing of paperseal's: python verify_standalone.py DIR TRUST_FILE

It follows docs/evidence.md, needs only the `cryptography` package, and is short enough to read before you rely on it.
"""

import json
import sys
from base64 import b64decode
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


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


def verify(folder, trust):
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

    gone = any(each["kind"] == "erased" or each["body"].get("content") == "outputs" for each in events)
    for subject in (each for each in statement["subject"] if each["name"].startswith("output/")):
        file = folder / Path(subject["annotations"]["file"]).name
        if file.exists() or not gone:
            same = file.exists() and sha256(file.read_bytes()).hexdigest() == subject["digest"]["sha256"]
            require(same, f"{file.name} is missing or altered")
    print(f"Verified: job {facts['job']} was {facts['outcome']}; review: {facts['review']['decision']}.")


if __name__ == "__main__":
    require(len(sys.argv) == 3, "give a job's folder and a trust file")
    verify(Path(sys.argv[1]), json.loads(Path(sys.argv[2]).read_bytes()))
