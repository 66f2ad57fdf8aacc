"""Renders the chart, and turns a rendered container into a process, as the kubelet would."""

import json
import subprocess
from pathlib import Path

import yaml

from tests.production.servers import program

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm" / "paperseal"
RELEASE = "test"


def helm(*arguments, values):
    command = [program("helm"), *arguments, CHART, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, timeout=120)


def render(values):
    """By kind and name, without the release's name."""
    result = helm("template", RELEASE, values=values)
    assert result.returncode == 0, result.stderr
    found = filter(None, yaml.safe_load_all(result.stdout))
    return {(each["kind"], each["metadata"]["name"].removeprefix(f"{RELEASE}-")): each for each in found}


def workloads(resources):
    return {name: each["spec"] for (kind, name), each in resources.items() if kind in ("Deployment", "StatefulSet")}


def container_environment(pod, container, *, name, address, folder, stored):
    """Fills the container's volumes under `folder`, and points its variables there.

    `stored` maps the name of each Secret and ConfigMap to its keys and bytes. The pod listens on `address` alone.
    """
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        place = folder / mount["mountPath"].lstrip("/")
        place.mkdir(parents=True, exist_ok=True)
        for file, data in _files(volumes.get(mount["name"], {}), stored).items():
            (place / file).write_bytes(data)
            (place / file).chmod(0o640)

    def value_of(variable):
        source, value = variable.get("valueFrom", {}), variable.get("value", "")
        if key := source.get("secretKeyRef"):
            return stored[key["name"]][key["key"]].decode()
        if field := source.get("fieldRef"):
            return {"metadata.name": name, "status.podIP": address}[field["fieldPath"]]
        if value.startswith("/"):
            assert any(Path(value).is_relative_to(m["mountPath"]) for m in container["volumeMounts"]), value
            return f"{folder}{value}"
        return address if value == "0.0.0.0" else value

    private = {"HOME": f"{folder}/tmp", "TMPDIR": f"{folder}/tmp"}
    return private | {variable["name"]: value_of(variable) for variable in container["env"]}


def _files(volume, stored):
    if source := volume.get("secret"):
        data = stored[source["secretName"]]
        return {item["path"]: data[item["key"]] for item in source["items"]} if "items" in source else data
    return stored[volume["configMap"]["name"]] if "configMap" in volume else {}
