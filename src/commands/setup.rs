//! `init`, `upgrade` and `intake`.

use std::io::Read;
use std::path::Path;

use super::Invocation;
use super::graph_source::GraphArg;
use crate::base::diagnostic::{Error, Result};
use crate::base::util::path::RepoPath;
use crate::workflow::setup::intake::{BriefProvenance, MissionBrief};
use crate::workflow::setup::{self, EditPlan, InitOptions};

pub(crate) struct SetupOutput {
    pub edits: EditPlan,
    pub is_dry_run: bool,
}

pub(crate) enum BriefSource<'a> {
    File(&'a Path),
    Stream(&'a mut dyn Read),
    /// The only plan file that an agent wrote in the repository.
    Discovered,
}

pub(crate) fn run_init(invocation: &Invocation, options: InitOptions, is_dry_run: bool) -> Result<SetupOutput> {
    let root = invocation.resolve_root(invocation.load_graph_override()?.as_ref())?;
    let graph =
        invocation.resolve_graph_arg()?.map(|graph_arg| format_portable_graph_name(&graph_arg, &root)).transpose()?;
    apply_edits(invocation, setup::plan_init(&root, InitOptions { graph, ..options })?, is_dry_run)
}

/// Returns the name by which committed files refer to `graph_arg`, which must resolve in every clone.
fn format_portable_graph_name(graph_arg: &GraphArg, root: &Path) -> Result<String> {
    if let GraphArg::Bundled(bundle) = graph_arg {
        return Ok(bundle.name.to_owned());
    }
    let repo_path =
        graph_arg.resolve_path().and_then(|file| RepoPath::from_absolute(root, &dunce::canonicalize(file).ok()?));
    // The name is embedded in shell commands, YAML and TOML.
    let has_only_safe_characters =
        |path: &RepoPath| path.as_str().chars().all(|c| c.is_alphanumeric() || "-_./ ".contains(c));
    repo_path.filter(has_only_safe_characters).map(|path| path.to_string()).ok_or_else(|| {
        Error::new(
            "the graph cannot be named in the hook, the shims and the workflow",
            "keep it in the repository, under a name of letters, digits, spaces, `-`, `_` and `.`",
        )
    })
}

pub(crate) fn run_upgrade(invocation: &Invocation, is_dry_run: bool) -> Result<SetupOutput> {
    apply_edits(invocation, setup::plan_upgrade(&invocation.open_repository()?)?, is_dry_run)
}

pub(crate) fn run_intake(
    invocation: &Invocation,
    source: BriefSource<'_>,
    author: Option<String>,
    overwrite: bool,
) -> Result<BriefProvenance> {
    let root = invocation.resolve_root(None)?;
    let brief = match source {
        BriefSource::File(file) => MissionBrief::from_file(&root, file, author)?,
        BriefSource::Stream(stream) => MissionBrief::from_stream(stream, author)?,
        BriefSource::Discovered => MissionBrief::discover(&root)?,
    };
    brief.save(&root, overwrite)
}

fn apply_edits(invocation: &Invocation, edits: EditPlan, is_dry_run: bool) -> Result<SetupOutput> {
    if !is_dry_run {
        edits.apply()?;
    }
    for diagnostic in &edits.diagnostics {
        invocation.warnings.add(diagnostic);
    }
    Ok(SetupOutput { edits, is_dry_run })
}
