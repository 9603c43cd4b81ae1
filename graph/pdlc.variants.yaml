# Which graph evaluates an item in pdlc's directory. The first matching rule applies; the default is pdlc itself.
#
#   named     what the item's state file says; a name that no rule has blocks the item
#   has       files that it has; `|` separates alternative names
#   lacks     files that it does not have
#   type      the `type` in the front matter of the first file under `has`
#   tentative the item has only begun, and a change may still take it to another graph
namedByRunner: true
small: pdlc-small
rules:
  - {graph: pdlc-11, named: pdlc-work-item-loop, has: [graph-state.json, execution-log.md], lacks: [evidence/self-review.md]}
  - {graph: pdlc-work-item-loop, named: pdlc-work-item-loop}
  - {graph: pdlc-contribution-loop, named: pdlc-contribution-loop}
  - {graph: pdlc-adhoc-loop, named: pdlc-adhoc-loop}
  - {graph: pdlc-review-loop, named: pdlc-review-loop}
  - {graph: pdlc-pr-loop, named: pdlc-pr-loop}
  - {graph: pdlc-small, has: [contribution.md], type: small, lacks: &spec [requirements.md, bugfix.md, design.md, tasks.md]}
  - {graph: pdlc-contribution-loop, has: [contribution.md], lacks: *spec}
  - {graph: pdlc-work-item-loop, has: ["work-item-state.json|evidence/self-review.md"]}
  - {graph: pdlc-11, has: [execution-log.md, testing-plan.md]}
  - {graph: pdlc, has: [execution-log.md]}
  - graph: pdlc-work-item-loop
    has: ["testing-plan.md|evidence/spec-explainer.md|evidence/critic-review.md|evidence/final-validation.md|evidence/pull-requests.md"]
    tentative: true
