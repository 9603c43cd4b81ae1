# A small fix in one file, which `the-loop new ITEM --small` starts.
version: 1
name: pdlc-small
start: plan

nodes:
  - id: plan
    produces: [contribution.md]
    exit: [{hook: validate-artifacts, with: {sections: [Goal, Success criteria]}}, lint]
  - id: verification
    produces: [contribution.md]
    exit: [{hook: validate-artifacts, with: {checkmarks: complete, sections: [Verification results]}}]
  - {id: human-approval, actor: human, optional: true}
  - {id: complete, phase: complete, terminal: true}

edges: [
  {from: plan, to: verification}, {from: verification, to: human-approval},
  {from: human-approval, to: complete, on: approved}, {from: human-approval, to: verification, on: changes-requested},
  ]
