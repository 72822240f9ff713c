"""Requests in, tokens out. Importing the package, or `requests`, loads no torch."""
