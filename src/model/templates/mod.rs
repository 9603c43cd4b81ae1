//! Artifact templates, loaded from the bundled set, from a repository or from a directory.

mod boilerplate;

use std::path::Path;

pub(crate) use boilerplate::Boilerplate;
pub use boilerplate::format_fingerprint_list;

use crate::base::diagnostic::{Error, Finding, ReadError, Result, SourceText};
use crate::base::util::path::RepoPath;
use crate::base::vfs::FileTree;
use crate::model::item::{ArtifactName, ArtifactPattern};
use crate::parse::markdown::{self, Document, FrontMatterField, SectionName};

/// A bundled template's artifact file name and text.
pub(crate) type TemplateSource = (&'static str, &'static str);

#[derive(Debug)]
pub struct Template {
    /// The file name of the template's artifact in an item directory.
    pub file_name: String,
    pub document: Document,
}

/// Selects a template for an artifact that has several accepted names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TemplateVariant {
    Default,
    /// The template has `type: bugfix` in its front matter.
    Bugfix,
}

impl Template {
    /// Returns the first of `templates` that matches `artifact_name`, preferring `variant`, or `None` if none matches.
    pub fn select_for_artifact<'a>(
        templates: &'a [Self],
        artifact_name: &ArtifactName,
        variant: TemplateVariant,
    ) -> Option<&'a Self> {
        let find_first_match =
            |pattern: &ArtifactPattern| templates.iter().find(|template| pattern.matches_path(&template.file_name));
        let candidates: Vec<_> = artifact_name.patterns().iter().filter_map(find_first_match).collect();
        candidates.iter().find(|template| template.variant() == variant).or(candidates.first()).copied()
    }

    pub fn variant(&self) -> TemplateVariant {
        match self.get_front_matter_field("type") {
            Ok(Some(kind)) if kind.matches("bugfix") => TemplateVariant::Bugfix,
            _ => TemplateVariant::Default,
        }
    }

    pub fn load_bundled(directory: &str, sources: &[TemplateSource]) -> Result<Vec<Self>> {
        sources
            .iter()
            .map(|(file, text)| {
                Self::new(
                    file,
                    &format!("{directory}/{file}"),
                    Ok(SourceText::from_named_text(&format!("{directory}/{file}"), text)),
                )
            })
            .collect()
    }

    /// Loads the Markdown files below `directory` in `tree`. Returns an empty list if `directory` does not exist.
    pub fn load_from_tree(tree: &FileTree, directory: &RepoPath) -> Result<Vec<Self>> {
        let root = RepoPath::root();
        let (real_directory, paths) = match tree
            .resolve_symlinks(directory, &root)
            .and_then(|real_directory| Ok((real_directory.clone(), tree.walk_files(&real_directory)?)))
        {
            Ok(listing) => listing,
            Err(ReadError::NotFound) => return Ok(Vec::new()),
            Err(error) => return Err(build_read_error(directory, error)),
        };
        let templates = paths
            .iter()
            .filter_map(|path| Some((path, path.strip_prefix(&real_directory).filter(|file| is_markdown(file))?)));
        templates
            // Spec Kit calls the template for spec.md spec-template.md.
            .map(|(path, file)| (path, file.replace("-template.md", ".md")))
            .map(|(path, file)| Self::new(&file, path.as_str(), tree.read_source(path, &root, markdown::MAX_BYTES)))
            .collect()
    }

    /// Loads the Markdown files below `directory`, a file system path that the user specified.
    pub fn load_from_directory(directory: &Path) -> Result<Vec<Self>> {
        if !directory.is_dir() {
            return Err(Error::new(
                format!("{} is not a directory", directory.display()),
                "specify a directory of Markdown templates",
            ));
        }
        let mut templates = Vec::new();
        for entry in walkdir::WalkDir::new(directory).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| build_read_error(directory.display(), error))?;
            if let Some(file) = RepoPath::from_absolute(directory, entry.path())
                .filter(|file| entry.file_type().is_file() && is_markdown(file.as_str()))
            {
                let source = SourceText::open(entry.path(), markdown::MAX_BYTES);
                templates.push(Self::new(file.as_str(), &entry.path().display().to_string(), source)?);
            }
        }
        Ok(templates)
    }

    /// Returns the front matter field `key`, or `None` if it is missing or empty.
    pub fn get_front_matter_field(&self, key: &str) -> Result<Option<FrontMatterField>, Box<Finding>> {
        Ok(self.document.parse_front_matter(&[key])?.get(key).filter(|field| !field.value.is_empty()).cloned())
    }

    pub fn has_section(&self, section: &SectionName) -> bool {
        self.document.find_sections(section).next().is_some()
    }

    /// Returns the initial text of the artifact, with `workItem` set to `item_id`.
    pub fn render_for_item(&self, item_id: &str) -> String {
        let work_item_line = format!("\nworkItem: {}", serde_json::Value::from(item_id));
        self.document.source.text().replacen("\nworkItem: \"\"", &work_item_line, 1)
    }

    fn new(file_name: &str, display_path: &str, source: Result<SourceText, ReadError>) -> Result<Self> {
        let document = source.and_then(Document::parse).map_err(|error| build_read_error(display_path, error))?;
        Ok(Self { file_name: file_name.to_owned(), document })
    }
}

fn is_markdown(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn build_read_error(path: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::new(
        format!("template {path} could not be read: {cause}"),
        "make the template a regular Markdown file, or remove it",
    )
}
