//! `gate`: evaluates the work items that a changeset modifies.

use std::path::PathBuf;
use std::sync::Arc;

use same_file::Handle;

use super::{ExitStatus, Invocation, TestRequest};
use crate::analysis::gate::{self, BaseSelector, Changeset, GatePolicy, GateResult, GraphOverride};
use crate::base::diagnostic::Result;

pub(crate) struct GateRequest<'a> {
    pub base: BaseSelector<'a>,
    pub policy: GatePolicy,
    pub tests: TestRequest,
    /// The files that this run writes to, which are excluded from the changeset.
    pub output_files: Vec<Handle>,
}

pub struct GateOutput {
    pub root: PathBuf,
    pub result: GateResult,
}

impl GateOutput {
    pub fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_success(self.result.passes())
    }

    /// Returns the exit status of `diff`: `Success` for any spec changes, provided that every spec could be compared.
    pub fn diff_exit_status(&self) -> ExitStatus {
        ExitStatus::from_success(self.result.items.iter().all(|item| item.diff.uncompared_findings.is_empty()))
    }
}

pub(crate) fn run_gate(invocation: &Invocation, request: GateRequest<'_>) -> Result<GateOutput> {
    let root = invocation.resolve_root(None)?;
    let test_results = request.tests.load_results(invocation, &root)?;
    let mut output_files = request.output_files;
    output_files.extend(
        test_results.iter().flat_map(|test_results| &test_results.files).flat_map(|file| Handle::from_path(&file.path)),
    );
    let changeset = Changeset::from_working_tree(&root, request.base, &invocation.ci_variables, &output_files)?;
    let policy = GatePolicy { require_tests: request.tests.require_tests, ..request.policy };
    Ok(GateOutput {
        result: gate::evaluate_changeset(
            &changeset,
            load_graph_override(invocation, &changeset)?,
            &policy,
            test_results.as_ref(),
        )?,
        root,
    })
}

pub(super) fn load_graph_override(invocation: &Invocation, changeset: &Changeset) -> Result<GraphOverride> {
    let Some(graph_arg) = invocation.resolve_graph_arg()? else { return Ok(GraphOverride::default()) };
    let base_graph = Arc::new(graph_arg.load_graph_at_base(changeset, &invocation.warnings)?);
    // Opening anything other than a regular file could block indefinitely.
    let head_graph = graph_arg.resolve_path().filter(|file| file.is_file()).and_then(|_| graph_arg.load_graph().ok());
    Ok(GraphOverride { base_graph: Some(base_graph), head_graph: head_graph.map(Arc::new) })
}
