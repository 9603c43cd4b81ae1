# The files of a work item under spec-kitty. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: kitty-specs/<id>/spec.md, role: spec, phase: specify}
  - {pathPattern: kitty-specs/<id>/plan.md, role: plan, phase: plan}
  - {pathPattern: kitty-specs/<id>/tasks.md, role: tasks, phase: tasks}
  - {pathPattern: kitty-specs/<id>/tasks/WP<number>.md, role: work-package, phase: work-packages}
