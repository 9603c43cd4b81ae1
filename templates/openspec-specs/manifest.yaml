# The files of a work item under openspec-specs. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: openspec/specs/<id>/spec.md}
