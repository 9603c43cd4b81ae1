# The files of a work item under pdlc-pr-loop. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: docs/specs/<id>/evidence/self-review.md}
  - {pathPattern: docs/specs/<id>/evidence/critic-review.md}
  - {pathPattern: docs/specs/<id>/evidence/security-review.md}
  - {pathPattern: docs/specs/<id>/evidence/pull-requests.md}
