"""The list of commands, in the order of the help."""

# The command "study cues" is the module `study_cues`.
COMMANDS: tuple[str, ...] = (
    # On stage
    "demo",
    "live",
    "devices",
    "doctor",
    # Sound check
    "presets",
    "calibrate",
    # On files
    "replay",
    "map",
    "evaluate",
    # Studies
    "features",
    "study cues",
    "study tracking",
    "study retrieval",
    # Similarity
    "similar index",
    "similar find",
    "similar train",
)

GROUPS = {
    "study": "Repeat a published experiment on a folder of music.",
    "similar": "Find music that sounds or grooves alike.",
}
