# The files of a work item under pdlc-11. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: docs/specs/<id>/brainstorm.md, phase: brainstorming}
  - {pathPattern: docs/specs/<id>/requirements.md, phase: requirements-definition}
  - {pathPattern: docs/specs/<id>/bugfix.md, phase: requirements-definition}
  - {pathPattern: docs/specs/<id>/design.md, phase: design}
  - {pathPattern: docs/specs/<id>/testing-plan.md, phase: test-planning}
  - {pathPattern: docs/specs/<id>/tasks.md, phase: tasks-breakdown}
  - {pathPattern: docs/specs/<id>/execution-log.md}
