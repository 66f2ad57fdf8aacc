import subprocess

from paperseal.tools.local import jars
from paperseal.tools.local.broker import install_kafka


def test_java_takes_the_brokers_classes_from_the_archive():
    install_kafka(print)
    command = jars.java_command("-Xlog:class+load", "kafka.Kafka", "--version")
    loaded = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert " kafka.Kafka source: shared objects file" in loaded


def test_a_java_that_cannot_make_the_archive_is_asked_once_and_runs_without(tmp_path, monkeypatch):
    monkeypatch.setattr(jars, "jars_folder", lambda: tmp_path / "kafka")
    runs = []
    for _ in range(2):
        # It leaves no list of classes, so Java fails.
        jars.archive_classes(lambda folder, option: runs.append(folder))
    assert len(runs) == 1
    assert not any("SharedArchiveFile" in word for word in jars.java_command("--version"))
    assert subprocess.run(jars.java_command("--version"), capture_output=True).returncode == 0
