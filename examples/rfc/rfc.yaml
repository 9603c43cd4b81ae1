# yaml-language-server: $schema=../../graph/schema.json
name: rfc
items: rfcs/*
templates: templates
companions: ["**"]
start: proposal

nodes:
  - id: proposal
    phase: proposal
    produces: [proposal.md]
    exit:
      - {hook: validate-artifacts, with: {sections: [Problem, Options, "Recommendation|Decision"]}}
      - hook: each-section
        with: {heading: '^Option [0-9]', child: '^Drawbacks', wants: a Drawbacks section}
      - lint

  - id: budget
    phase: budget
    produces: [budget.md]
    optionalIf: {file: rfc.yaml, key: costsNothing}
    exit:
      - {hook: validate-artifacts, with: {sections: [Cost]}}

  - id: replies
    phase: replies
    produces: ["objections/*.md"]
    optional: true
    exit:
      - {hook: validate-artifacts, with: {sections: [Objection, Reply]}}

  - {id: vote, actor: human, required: true}

  - id: rollout
    phase: rollout
    produces: [rollout.md]
    exit:
      - {hook: validate-artifacts, with: {checkmarks: complete}}
      - hook: traces
        with: {upstream: proposal.md, lines: '^P(?<id>[0-9]+):', cites: 'Keeps', prefixes: P}

  - {id: adopted, terminal: true}

edges:
  - {from: proposal, to: budget}
  - {from: proposal, to: replies}
  - {from: budget, to: vote}
  - {from: replies, to: vote}
  - {from: vote, to: rollout, on: approved}
  - {from: vote, to: proposal, on: changes-requested}
  - {from: rollout, to: adopted}
