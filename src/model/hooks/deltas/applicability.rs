//! Compares a delta with its main spec: whether it can be applied or, once archived, whether it was applied.

use std::collections::HashMap;

use super::syntax::create_named_finding;
use crate::base::diagnostic::{Finding, Rule, SourceText};
use crate::base::util::path::RepoPath;
use crate::base::util::text::{find_closest_match, join_truncated, truncate_for_message};
use crate::model::hooks::main_spec;
use crate::model::spec::openspec::{
    Delta, Requirement, RequirementName, RequirementRename, SpecLines, normalize_requirement_name,
};

/// Limits the search for similar names, which compares every pair of names.
const MAX_COMPARED_NAMES: usize = 200;

pub(crate) struct DeltaApplicabilityChecker<'a> {
    pub delta: &'a Delta<'a>,
    pub source: &'a SourceText,
    /// `None` if the capability is new.
    pub main_spec: Option<&'a SourceText>,
    pub main_spec_path: &'a RepoPath,
}

/// The requirements of a main spec while a delta is applied to it, keyed by name with case and whitespace normalized.
struct MainSpecIndex<'a>(HashMap<String, Vec<(&'a str, &'a Requirement<'a>)>>);

impl DeltaApplicabilityChecker<'_> {
    /// Returns the findings that prevent the delta from being applied. `may_retire` reads a file, so it is called only
    /// if the delta leaves the capability with no requirement.
    pub(crate) fn check_applicable(&self, may_retire: impl FnOnce() -> bool) -> Vec<Finding> {
        let lines = self.main_spec.map(SpecLines::from_source);
        let requirements = lines.as_ref().map(SpecLines::parse_main_requirements).unwrap_or_default();
        let mut spec_index = MainSpecIndex::from_requirements(&requirements);
        let mut findings = self.find_dropped_scenarios(&spec_index);
        for rename in &self.delta.renamed {
            findings.extend(self.check_and_index_rename(&mut spec_index, rename));
        }
        for name in &self.delta.removed {
            if spec_index.remove(name.text).is_none() {
                findings.extend(
                    spec_index
                        .find_spelling_variant(name.text, "")
                        .map(|spelling| self.create_spelling_mismatch_finding(name, spelling)),
                );
            }
        }
        for Requirement { name, .. } in
            self.delta.modified.iter().filter(|requirement| spec_index.get(requirement.name.text).is_none())
        {
            findings.push(self.create_missing_requirement_finding(name, &spec_index));
        }
        for requirement in &self.delta.added {
            findings.extend(self.check_and_index_addition(&mut spec_index, requirement));
        }
        if let Some(last_removed) = self.delta.removed.last().filter(|_| spec_index.is_empty() && !may_retire()) {
            let help = "to retire the capability, set `retire_capabilities: true` in .openspec.yaml";
            findings.push(
                self.create_archive_rejection_finding(
                    last_removed,
                    &format!("leaves {} with no requirement", self.main_spec_path),
                )
                .help(help),
            );
        }
        findings.extend(
            self.main_spec.zip(lines.as_ref()).and_then(|(main_spec, lines)| self.validate_main_spec(main_spec, lines)),
        );
        findings
    }

    pub(crate) fn find_unapplied_changes(&self) -> Vec<Finding> {
        let lines = self.main_spec.map(SpecLines::from_source);
        let requirements = lines.as_ref().map(SpecLines::parse_main_requirements).unwrap_or_default();
        let spec_index = MainSpecIndex::from_requirements(&requirements);
        let strip_whitespace = |requirement: &Requirement<'_>| {
            requirement.body.iter().flat_map(|line| line.text.split_whitespace()).collect::<String>()
        };
        let is_applied = |expected: &Requirement<'_>| {
            spec_index
                .get(expected.name.text)
                .is_some_and(|actual| strip_whitespace(actual) == strip_whitespace(expected))
        };
        let added_or_modified = self
            .delta
            .added
            .iter()
            .chain(&self.delta.modified)
            .filter(|requirement| !is_applied(requirement))
            .map(|requirement| &requirement.name);
        let removed = self.delta.removed.iter().filter(|name| spec_index.get(name.text).is_some());
        let renamed =
            self.delta.renamed.iter().map(|rename| &rename.to).filter(|name| spec_index.get(name.text).is_none());
        let create_finding = |name| {
            create_named_finding(
                self.source,
                Rule::DeltaUnapplied,
                name,
                &format!("is archived, but {} does not have that change", self.main_spec_path),
            )
            .help("make the change in the main spec too, as `openspec archive` does")
        };
        added_or_modified.chain(removed).chain(renamed).map(create_finding).collect()
    }

    /// Returns a finding for each modified requirement that omits scenarios. A modified requirement replaces the entire
    /// old one, which might have had another name.
    fn find_dropped_scenarios(&self, spec_index: &MainSpecIndex<'_>) -> Vec<Finding> {
        let old_names: HashMap<_, _> =
            self.delta.renamed.iter().map(|rename| (rename.to.text, rename.from.text)).collect();
        let mut findings = Vec::new();
        for new_requirement in &self.delta.modified {
            let names = std::iter::successors(Some(new_requirement.name.text), |name| old_names.get(name).copied());
            let old_requirement =
                names.take(old_names.len().min(MAX_COMPARED_NAMES) + 1).find_map(|name| spec_index.get(name));
            let dropped = old_requirement
                .map(|old_requirement| old_requirement.find_scenarios_missing_from(new_requirement))
                .unwrap_or_default();
            if !dropped.is_empty() {
                let description = format!(
                    "drops scenarios that {} has: {}",
                    self.main_spec_path,
                    join_truncated(dropped.into_iter().map(truncate_for_message), 10)
                );
                let help =
                    "copy them in, under the same names: a MODIFIED requirement replaces the whole of the old one";
                findings.push(
                    create_named_finding(self.source, Rule::ScenarioDropped, &new_requirement.name, &description)
                        .help(help),
                );
            }
        }
        findings
    }

    fn check_and_index_rename<'a>(
        &self,
        spec_index: &mut MainSpecIndex<'a>,
        RequirementRename { from, to }: &RequirementRename<'a>,
    ) -> Option<Finding> {
        match (spec_index.get(from.text), spec_index.get(to.text)) {
            // The rename has already been applied.
            (None, Some(_)) => spec_index
                .find_spelling_variant(from.text, to.text)
                .map(|spelling| self.create_spelling_mismatch_finding(from, spelling)),
            (None, None) => Some(self.create_missing_requirement_finding(from, spec_index)),
            (Some(_), Some(_)) => Some(self.create_name_conflict_finding(to)),
            (Some(_), None) if spec_index.find_spelling_variant(to.text, from.text).is_some() => {
                Some(self.create_name_conflict_finding(to))
            }
            (Some(requirement), None) => {
                spec_index.remove(from.text);
                spec_index.insert(to.text, requirement);
                None
            }
        }
    }

    fn check_and_index_addition<'a>(
        &self,
        spec_index: &mut MainSpecIndex<'a>,
        added: &'a Requirement<'a>,
    ) -> Option<Finding> {
        let name = &added.name;
        let is_same = |existing: &Requirement<'_>| {
            self.main_spec.is_some_and(|main_spec| {
                main_spec.slice(existing.span()).trim() == self.source.slice(added.span()).trim()
            })
        };
        match spec_index.get(name.text) {
            Some(existing) if is_same(existing) => None,
            None if spec_index.find_spelling_variant(name.text, "").is_none() => {
                spec_index.insert(name.text, added);
                None
            }
            _ => Some(self.create_name_conflict_finding(name)),
        }
    }

    /// Returns a finding for the first error in `main_spec`, ignoring errors in requirements that the delta replaces.
    /// `None` if there is no such error.
    fn validate_main_spec(&self, main_spec: &SourceText, lines: &SpecLines<'_>) -> Option<Finding> {
        let mut errors = main_spec::check_main_spec(main_spec, lines).into_iter().filter(Finding::is_blocking);
        let is_fixed_by_delta = |error: &Finding| {
            self.delta.replaced_names().take(MAX_COMPARED_NAMES).any(|name| {
                error.subject.strip_prefix("Requirement: ").or(error.subject.strip_suffix(" has no text"))
                    == Some(name.text)
            })
        };
        let error = errors.find(|error| !is_fixed_by_delta(error))?;
        let finding = self.source.create_finding(
            Rule::DeltaRefused,
            format!("archive would refuse this delta, as its main spec is not valid: {error}"),
        );
        Some(finding.help("fix the main spec first").with_subject("invalid main spec"))
    }

    fn create_missing_requirement_finding(
        &self,
        name: &RequirementName<'_>,
        spec_index: &MainSpecIndex<'_>,
    ) -> Finding {
        let mut known_names: Vec<_> = spec_index.0.values().flatten().map(|(name, _)| *name).collect();
        known_names.sort_unstable();
        let help = match find_closest_match(name.text, known_names.into_iter().take(MAX_COMPARED_NAMES)) {
            Some(suggestion) => format!("did you mean \"{}\"?", truncate_for_message(suggestion)),
            None => "if it is new, put it under ADDED; if another change adds it, archive that one first".to_owned(),
        };
        self.create_archive_rejection_finding(name, &format!("is not in {}", self.main_spec_path)).help(help)
    }

    fn create_name_conflict_finding(&self, name: &RequirementName<'_>) -> Finding {
        self.create_archive_rejection_finding(name, &format!("is in {} already", self.main_spec_path))
            .help("put it under MODIFIED, or choose another name")
    }

    fn create_spelling_mismatch_finding(&self, name: &RequirementName<'_>, spelling: &str) -> Finding {
        self.create_archive_rejection_finding(
            name,
            &format!("is spelt \"{}\" in {}", truncate_for_message(spelling), self.main_spec_path),
        )
        .help("use that exact spelling")
    }

    fn create_archive_rejection_finding(&self, name: &RequirementName<'_>, description: &str) -> Finding {
        create_named_finding(
            self.source,
            Rule::DeltaRefused,
            name,
            &format!("{description}, so archive would refuse it"),
        )
    }
}

impl<'a> MainSpecIndex<'a> {
    fn from_requirements(requirements: &'a [Requirement<'a>]) -> Self {
        let mut spec_index = Self(HashMap::new());
        for requirement in requirements {
            spec_index.remove(requirement.name.text);
            spec_index.insert(requirement.name.text, requirement);
        }
        spec_index
    }

    fn is_empty(&self) -> bool {
        self.0.values().all(Vec::is_empty)
    }

    fn get(&self, name: &str) -> Option<&'a Requirement<'a>> {
        self.0
            .get(&normalize_requirement_name(name))?
            .iter()
            .find(|(known_name, _)| *known_name == name)
            .map(|(_, requirement)| *requirement)
    }

    /// Returns a name other than `excluded_name` that differs from `name` only in case or whitespace, if there is one.
    fn find_spelling_variant(&self, name: &str, excluded_name: &str) -> Option<&'a str> {
        self.0
            .get(&normalize_requirement_name(name))?
            .iter()
            .map(|(known_name, _)| *known_name)
            .find(|known_name| *known_name != excluded_name)
    }

    fn insert(&mut self, name: &'a str, requirement: &'a Requirement<'a>) {
        self.0.entry(normalize_requirement_name(name)).or_default().push((name, requirement));
    }

    fn remove(&mut self, name: &str) -> Option<&'a Requirement<'a>> {
        let bucket = self.0.get_mut(&normalize_requirement_name(name))?;
        Some(bucket.swap_remove(bucket.iter().position(|(known_name, _)| *known_name == name)?).1)
    }
}
