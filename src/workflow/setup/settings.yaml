# How this repository tailors the-loop. `the-loop graph schema --settings` lists every key.
# To use a part, take the `# ` from the start of its lines.

# rules:
#   trace-uncovered: off # off, warning or error; see `the-loop explain`

# ignore:
#   - {item: 003-old-idea, reason: Abandoned in March.}

# graphs:
#   spec-kit:
#     nodes:
#       - id: plan
#         exit: [{hook: validate-artifacts, with: {sections: [Rollback plan]}}]

# gate:
#   complete: true
#   requireItem: ["src/**"]
