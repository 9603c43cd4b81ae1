workItemArtifacts:
  - {pathPattern: rfcs/<id>/proposal.md, role: proposal, phase: proposal}
  - {pathPattern: rfcs/<id>/budget.md, role: budget, phase: budget, optional: true}
  - {pathPattern: rfcs/<id>/objections/<name>.md, role: objection, phase: replies, optional: true}
  - {pathPattern: rfcs/<id>/rollout.md, role: rollout, phase: rollout}
