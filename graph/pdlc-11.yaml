# The Python the-loop 11: a testing plan, beside the execution log.
extends: pdlc
name: pdlc-11
skippable: true

nodes:
  - id: test-planning
    after: design
    phase: test-planning
    produces: [testing-plan.md]
    exit:
      - {hook: validate-artifacts, with: {locked: true, sections: [Test matrix, Verification environment, Evidence plan]}}
      - {hook: validate-artifacts, with: {reserved: [Verification results]}}
      - lint
  - id: verification
    after: implementation
    phase: verification
    produces: [testing-plan.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: ticked, sections: [Verification results]}}
      - hook: validate-artifacts
        with: {onlyWhenSkipped: testing-plan.md, validates: execution-log.md, sections: [Verification results]}
  - {id: security-review, required: false}
