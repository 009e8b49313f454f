"""The defaults that a study and the command line share. Every run of pytest loads this."""

SEED, RISK = 0, 0.01

#: The first is the default.
RULES = ("shown", "not_refuted", "estimate")

#: Where an unsettled claim stops, unless `max_reps` says otherwise or the claim is nominal.
MAX_REPS = 2000
