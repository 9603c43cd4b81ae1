//! Finds broken links. External URLs are not checked.

use std::cell::LazyCell;
use std::collections::HashSet;

use percent_encoding::percent_decode_str;

use crate::base::diagnostic::{Finding, Rule};
use crate::base::util::path::RepoPath;
use crate::base::util::text::truncate_for_message;
use crate::base::vfs::FileTree;
use crate::model::item::Artifact;
use crate::parse::markdown::Document;

pub(crate) fn find_broken_links(artifact: &Artifact, tree: &FileTree) -> impl Iterator<Item = Finding> {
    let document = &artifact.document;
    let anchors = LazyCell::new(|| collect_anchors(document));
    let check_target = move |target: &str| {
        let (address, fragment) = target.split_once('#').unwrap_or((target, ""));
        match decode_percent_escapes(address.split('?').next().unwrap_or_default()).as_str() {
            "" => {
                let anchor = decode_percent_escapes(fragment).to_lowercase();
                (!anchors.contains(&anchor)).then(|| "no heading in this file has that anchor".to_owned())
            }
            path => check_link_path(path, artifact, tree),
        }
    };
    let local_links = document.links().iter().filter(|link| !is_external(&link.target));
    local_links.filter_map(move |link| {
        let help = check_target(&link.target)?;
        let message = format!("broken link: {}", truncate_for_message(&link.target));
        Some(
            document
                .source
                .create_finding_at(Rule::BrokenLink, link.span(), message)
                .help(help)
                .with_subject(&link.target),
        )
    })
}

/// Returns the help text for a broken link to `path` from `artifact`, or `None` if the target exists.
fn check_link_path(path: &str, artifact: &Artifact, tree: &FileTree) -> Option<String> {
    // GitHub reads a leading slash as the repository's root.
    let base_directory = if path.starts_with('/') { RepoPath::root() } else { artifact.path.parent()? };
    let Some(target) = base_directory.resolve_relative(path.trim_start_matches('/')) else {
        return Some("the target is outside the repository; use an absolute URL".to_owned());
    };
    tree.resolve_symlinks(&target, &RepoPath::root())
        .err()
        .map(|error| format!("{}: {error}; letter case matters", truncate_for_message(target.as_str())))
}

/// Returns the heading anchors of `document`, and those declared as `{#name}`, `id="name"` or `name="name"`.
fn collect_anchors(document: &Document) -> HashSet<String> {
    let text = document.source.text();
    let explicit_anchors =
        ["{#", "id=\"", "name=\"", "id='", "name='"].into_iter().flat_map(|prefix| text.split(prefix).skip(1));
    let explicit_anchors =
        explicit_anchors.filter_map(|rest| rest.split(['}', '"', '\'', '\n']).next()).map(str::to_lowercase);
    document.list_anchors().chain(explicit_anchors).chain(["", "top"].map(str::to_owned)).collect()
}

fn is_external(target: &str) -> bool {
    let is_scheme =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    target.starts_with("//") || target.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

fn decode_percent_escapes(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
