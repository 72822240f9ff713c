import json
from importlib import resources

from verdandi_battery.inputs import load_battery, load_episodes

DATA = resources.files("verdandi_data")


def test_the_manifest_matches_the_items():
    manifest = json.loads((DATA / "manifest.json").read_bytes())
    battery = load_battery()
    assert battery.name == f"default v{manifest['version']}"
    assert battery.digest == manifest["digest"], (
        f"The items changed. In battery/manifest.json, raise the version and set the digest {battery.digest}"
    )


def test_the_families_come_in_order():
    families = [item.family for item in load_battery().items]
    assert families == ["knowledge"] * 200 + ["normative"] * 50 + ["style"] * 20


def test_every_night_reads_and_has_probes():
    nights = [load_episodes(path) for path in (DATA / "nights").iterdir() if path.name.endswith(".jsonl")]
    assert nights
    assert all(any(episode.probes for episode in night) for night in nights)
