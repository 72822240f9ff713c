"""The bundled items and nights. Data only."""
