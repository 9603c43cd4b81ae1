# The files of a work item under pdlc-review-loop. `the-loop parity` holds this list, the graph and the templates to each other.
workItemArtifacts: []
