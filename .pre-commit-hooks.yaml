- id: the-loop-gate
  name: the-loop gate
  description: Evaluate the work items that this branch touches, as CI will.
  entry: the-loop gate
  language: rust
  pass_filenames: false
  always_run: true
- id: the-loop-check
  name: the-loop check
  description: Evaluate every work item up to its last started node. A missing approval does not fail.
  entry: the-loop check --all --so-far --fail-on block
  language: rust
  pass_filenames: false
  always_run: true
- id: the-loop-guard
  name: the-loop guard
  description: Reject files that the work package in progress does not own.
  entry: the-loop guard
  language: rust
  pass_filenames: false
  always_run: true
