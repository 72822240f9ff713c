"""Did the candidate learn the episodes? One file for each kind of evidence, the strongest first:
`probes`, `holdout`, `training`.
"""
