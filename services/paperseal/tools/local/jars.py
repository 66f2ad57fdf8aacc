"""Apache Kafka's jars in the user's cache, and the Java command that runs them."""

import fcntl
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import platformdirs

from paperseal.core.record import digest
from paperseal.errors import UserError

_POM = (files("paperseal.tools.local") / "pom.xml").read_bytes()
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
_JAVA_OPTIONS = [
    "-Xmx512m",
    "-Xms64m",
    "-Xmn24m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    # On a full disk, a write to a mapped index raises this. Kafka would carry on, give the next record the same offset,
    # and never load that log again. After a crash it recovers.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:AbortVMOnException=java.lang.InternalError",
    "-XX:+SuppressFatalErrorMessage",
    "-XX:-CreateCoredumpOnCrash",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
]


def jars_folder() -> Path:
    return platformdirs.user_cache_path("paperseal") / f"kafka-{digest(_POM)[:12]}"


def fetch_jars() -> None:
    folder = jars_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock, tempfile.TemporaryDirectory(dir=folder.parent) as work:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            return
        (Path(work) / "pom.xml").write_bytes(_POM)
        command = ["mvn", "--batch-mode", "--quiet", _COPY_JARS, "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        result = subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=1800)
        if result.returncode:
            raise UserError(f"Maven could not fetch Kafka. Check the network and its settings.\n{result.stdout[:800]}")
        (Path(work) / "jars").rename(folder)


def class_archive() -> Path:
    """The broker's classes as this Java has parsed them, which halves its start. Empty if Java could not make it."""
    java = Path(shutil.which("java") or "java").resolve()
    return jars_folder().with_suffix(f".{digest(f'{java} {java.stat().st_mtime_ns}'.encode())[:12]}.jsa")


def archive_classes(run_once: Callable[[Path, str], None]) -> None:
    """`run_once` starts and stops a broker in a folder, with one more option for Java."""
    archive = class_archive()
    with archive.with_suffix(".lock").open("w") as lock, tempfile.TemporaryDirectory(dir=archive.parent) as work:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if archive.exists():
            return
        # Some builds of Java cannot share classes, and run Kafka without.
        with suppress(subprocess.SubprocessError):
            run_once(Path(work), "-XX:DumpLoadedClassList=classes")
            dump = java_command("-Xshare:dump", "-XX:SharedClassListFile=classes", "-XX:SharedArchiveFile=made")
            subprocess.run(dump, cwd=work, capture_output=True, timeout=300, check=True)
            (Path(work) / "made").rename(archive)
        archive.touch()


def java_command(*arguments: str) -> list[str]:
    archive = class_archive()
    shared = [f"-XX:SharedArchiveFile={archive}"] if archive.exists() and archive.stat().st_size else []
    return ["java", *_JAVA_OPTIONS, *shared, "-cp", f"{jars_folder()}/*", *arguments]
