name: the-loop gate
description: Evaluate the work items that a change touches before it is merged.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch or commit to compare with. Defaults to the base of the triggering event.
    default: ""
  repo:
    description: The directory to evaluate.
    default: "."
  graph:
    description: A bundled graph's name, or a graph file. A file in the repository is read from the base.
    default: ""
  through:
    description: The last node to evaluate.
    default: ""
  require-item:
    description: Globs, one per line. A change to a matching path must also change a work item.
    default: ""
  complete:
    description: Fail if a task is incomplete.
    default: "false"
  require-approvals:
    description: Fail if a human approval is missing.
    default: "false"
  test-results:
    description: Files or globs of JUnit XML, one per line. A requirement fails if one of its tests failed.
    default: ""
  require-tests:
    description: Require a test for each requirement that the change completes or rewords.
    default: "false"
  allow-skips:
    description: Allow skips that the change adds, even if they are unsigned.
    default: "false"
  strict:
    description: Treat warnings as errors.
    default: "false"
  sarif:
    description: Also write a SARIF report to this file.
    default: ""
  junit:
    description: Also write a JUnit report to this file.
    default: ""

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/download" "$RUNNER_TEMP/the-loop/bin"
      env:
        REPOSITORY: ${{ github.action_repository }}
    - id: cache
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/the-loop
        key: the-loop-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.source }}
    # Build in the action's directory, so that the evaluated repository's cargo configuration does not apply.
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/the-loop" --target-dir "$RUNNER_TEMP/the-loop-build"
    # Save the cache before the gate runs, because a failed job skips the post-job save.
    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/the-loop
        key: ${{ steps.cache.outputs.cache-primary-key }}
    # Pass inputs as environment variables to prevent script injection.
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/gate" "$RUNNER_TEMP/the-loop/bin/the-loop"
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_GRAPH: ${{ inputs.graph }}
        INPUT_THROUGH: ${{ inputs.through }}
        INPUT_REQUIRE_ITEM: ${{ inputs.require-item }}
        INPUT_COMPLETE: ${{ inputs.complete }}
        INPUT_REQUIRE_APPROVALS: ${{ inputs.require-approvals }}
        INPUT_TEST_RESULTS: ${{ inputs.test-results }}
        INPUT_REQUIRE_TESTS: ${{ inputs.require-tests }}
        INPUT_ALLOW_SKIPS: ${{ inputs.allow-skips }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_JUNIT: ${{ inputs.junit }}
