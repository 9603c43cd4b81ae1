# The files of a work item under spec-kit. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: specs/<id>/spec.md, role: spec, phase: specify}
  - {pathPattern: specs/<id>/plan.md, role: plan, phase: plan}
  - {pathPattern: specs/<id>/tasks.md, role: tasks, phase: tasks}
  - {pathPattern: specs/<id>/checklists/<name>.md, role: checklist, phase: checklist, optional: true}
