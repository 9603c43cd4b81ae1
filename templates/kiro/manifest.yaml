# The files of a work item under kiro. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: .kiro/specs/<id>/requirements.md, role: requirements, phase: requirements}
  - {pathPattern: .kiro/specs/<id>/bugfix.md, role: bugfix, phase: requirements}
  - {pathPattern: .kiro/specs/<id>/design.md, role: design, phase: design}
  - {pathPattern: .kiro/specs/<id>/tasks.md, role: tasks, phase: tasks}
