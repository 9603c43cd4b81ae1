//! Adds the fingerprints of the Markdown templates in each directory argument to `templates/python-gate.hashes`, so
//! that text left unchanged from them counts as boilerplate.
//!
//! Run `cargo run --example hash-templates -- DIRECTORY...`, and then rebuild.

use std::collections::BTreeSet;
use std::path::Path;

use the_loop::testing::{Template, format_fingerprint_list};

const LIST_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/templates/python-gate.hashes");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut templates = Vec::new();
    for directory in std::env::args_os().skip(1) {
        templates.extend(Template::load_from_directory(Path::new(&directory))?);
    }
    if templates.is_empty() {
        return Err("specify at least one directory that contains Markdown templates".into());
    }
    let rows = std::fs::read_to_string(LIST_PATH)? + &format_fingerprint_list(&templates);
    let sorted_rows: BTreeSet<_> = rows.split_inclusive('\n').collect();
    Ok(std::fs::write(LIST_PATH, sorted_rows.into_iter().collect::<String>())?)
}
