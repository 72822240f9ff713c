"""Readers of users' battery and episode files. docs/inputs.md describes the formats."""

from verdandi_battery.inputs.battery_file import load_battery
from verdandi_battery.inputs.describe import describe_file
from verdandi_battery.inputs.episode_file import load_episodes

__all__ = ["describe_file", "load_battery", "load_episodes"]
