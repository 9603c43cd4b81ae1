# The files of a pdlc work item. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: docs/specs/<id>/brainstorm.md, role: spec-brainstorm, phase: brainstorming, optional: true}
  - {pathPattern: docs/specs/<id>/requirements.md, role: spec-requirements, phase: requirements-definition}
  # A bug's name for the same artifact: an item has this or requirements.md, never both.
  - {pathPattern: docs/specs/<id>/bugfix.md, role: spec-bugfix, phase: requirements-definition}
  - {pathPattern: docs/specs/<id>/design.md, role: spec-design, phase: design}
  - {pathPattern: docs/specs/<id>/tasks.md, role: spec-tasks, phase: tasks-breakdown}
  - {pathPattern: docs/specs/<id>/execution-log.md, role: execution-log}
