# The files of a work item under openspec. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: openspec/changes/<id>/proposal.md, role: proposal, phase: proposal}
  - {pathPattern: openspec/changes/<id>/specs/**/<name>.md, role: spec-delta, phase: specs}
  - {pathPattern: openspec/changes/<id>/design.md, role: design, phase: design, optional: true}
  - {pathPattern: openspec/changes/<id>/tasks.md, role: tasks, phase: tasks}
