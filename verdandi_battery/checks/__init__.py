"""One file for each check: two records and a budget in, evidence out."""
