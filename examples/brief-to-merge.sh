#!/usr/bin/env bash
# Takes one work item from a brief to a merge in a temporary repository, simulating the agents and the reviewers.
# Usage: brief-to-merge.sh [pdlc|spec-kitty] [lanes|single_branch|coord]. Requires the-loop and git on the PATH.
set -euo pipefail
graph=${1:-pdlc} topology=${2:-lanes}
sample_directory=$(cd "$(dirname "$0")/docs/specs/issue-7-csv-export" && pwd)
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"

run_the_loop() { printf '\n$ the-loop %s\n' "$*" && the-loop "$@"; }
commit_all() { git add --all && git commit --quiet --allow-empty --message "$1"; }
get_step_field() { sed -n "s/^  \"$1\": \"\(.*\)\",\$/\1/p" <<<"$step"; }

git init --quiet --initial-branch=main
git config user.name Ines && git config user.email ines@example.com
run_the_loop init --agent claude >/dev/null
commit_all 'Wire in the agent'
git switch --quiet --create export

echo 'Volunteers want the open loans as a CSV file.' | run_the_loop intake -
run_the_loop new csv-export --graph "$graph"
run_the_loop check csv-export || echo '(A fresh template blocks, as it should.)'
if [ "$graph" = pdlc ]; then
  item=docs/specs/csv-export
  cp "$sample_directory"/{requirements,design}.md $item
  run_the_loop approve csv-export requirements-approval
  run_the_loop approve csv-export design-approval
  sed 's/\[x\]/[ ]/' "$sample_directory/tasks.md" >$item/tasks.md
else
  item=kitty-specs/csv-export
  echo 'FR-001: A volunteer can download the open loans.' >$item/spec.md
  echo 'A writer, a route that uses it, and a link.' | tee $item/plan.md >$item/tasks.md
fi

write_package() {
  mkdir -p $item/tasks
  cat >"$item/tasks/WP0$1-$2.md" <<END
---
work_package_id: WP0$1
title: The $2
dependencies: [$3]
requirement_refs: [FR-001]
subtasks: [T00$1]
owned_files: [src/WP0$1.txt]
---

Write the $2.
END
}
write_package 1 writer '' && write_package 2 link '' && write_package 3 route WP01
commit_all 'Plan the export'
run_the_loop finalize-tasks --topology "$topology"

# Perform the action that `next` returns until no step remains.
rework_suffix=
while step=$(the-loop next --result success --agent ana --json) && [ "$(get_step_field kind)" = step ]; do
  package_id=$(get_step_field wp_id)
  printf '\nnext: %s %s\n' "$(get_step_field action)" "$package_id"
  case $(get_step_field action) in
  implement)
    (cd "$(get_step_field workspace_path)" && mkdir -p src && echo "work$rework_suffix" >>"src/$package_id.txt" && commit_all "Write $package_id")
    run_the_loop mark-status "T0${package_id#WP}" --status=done
    run_the_loop move-task "$package_id" --to for_review
    ;;
  review)
    if [ -z "$rework_suffix" ]; then
      rework_suffix=', fixed'
      run_the_loop move-task "$package_id" --to planned --note 'Quote the cells that begin with =.'
    else
      run_the_loop move-task "$package_id" --to approved
    fi
    ;;
  accept)
    run_the_loop merge
    ;;
  *)
    # A review node: add its section to the execution log.
    section=$(grep -o -m1 'section is missing: [^(]*\((gate)\)\?' "$(get_step_field prompt_file)" || echo ': Review cycles')
    printf '\n## %s\n\nLooked at, and nothing was found.\n' "${section#*: }" >>$item/execution-log.md
    commit_all "Record $(get_step_field action)"
    ;;
  esac
done

run_the_loop status
if [ "$graph" = pdlc ]; then
  run_the_loop approve csv-export human-approval
  commit_all 'Approve the export'
fi
run_the_loop check csv-export
run_the_loop gate --base main --complete --require-approvals
