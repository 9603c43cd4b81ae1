start: spec
nodes:
  - {id: spec, produces: [spec.md], exit: [validate-artifacts]}
  - {id: approval, actor: human}
  - {id: end, terminal: true}
edges: [{from: spec, to: approval}, {from: approval, to: end}]
