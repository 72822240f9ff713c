"""The only wiring: load, generate, judge, store, report."""
