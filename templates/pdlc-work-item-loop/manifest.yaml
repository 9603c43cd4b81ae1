# The files of a work item under pdlc-work-item-loop. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts:
  - {pathPattern: docs/specs/<id>/brainstorm.md, phase: brainstorming}
  - {pathPattern: docs/specs/<id>/requirements.md, phase: requirements-definition}
  - {pathPattern: docs/specs/<id>/bugfix.md, phase: requirements-definition}
  - {pathPattern: docs/specs/<id>/design.md, phase: design}
  - {pathPattern: docs/specs/<id>/testing-plan.md, phase: test-planning}
  - {pathPattern: docs/specs/<id>/tasks.md, phase: tasks-breakdown}
  - {pathPattern: docs/specs/<id>/evidence/self-review.md}
  - {pathPattern: docs/specs/<id>/evidence/critic-review.md}
  - {pathPattern: docs/specs/<id>/evidence/design-critic-review.md}
  - {pathPattern: docs/specs/<id>/evidence/security-review.md}
  - {pathPattern: docs/specs/<id>/evidence/spec-explainer.md}
  - {pathPattern: docs/specs/<id>/evidence/explainer.md}
  - {pathPattern: docs/specs/<id>/evidence/final-validation.md}
  - {pathPattern: docs/specs/<id>/evidence/documentation.md}
  - {pathPattern: docs/specs/<id>/evidence/pull-requests.md}
  - {pathPattern: docs/specs/<id>/evidence/verification.md}
