"""The bundled presets. Data only."""
