# The files of a work item under pdlc-small. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: docs/specs/<id>/contribution.md}
