//! Baseline benchmark: only reads files and parses their Markdown and Mermaid, as a lower bound on the run time of
//! `check`.

use std::path::PathBuf;
use std::sync::LazyLock;

use merman_core::SemanticParser;
use merman_model::config::MermaidConfig;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use rayon::prelude::*;

/// Uses the same performance settings as the product's parser, so that the baseline is not inflated.
static MERMAID_PARSER: LazyLock<SemanticParser> = LazyLock::new(|| {
    let appearance = serde_json::json!({"theme": "redux-color", "look": "neo", "htmlLabels": false});
    SemanticParser::new().with_site_config(MermaidConfig::from_value(appearance))
});

fn parse_file(file: &PathBuf) -> std::io::Result<()> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_GFM;
    let mut diagram: Option<String> = None;
    for (event, _) in Parser::new_ext(&std::fs::read_to_string(file)?, options).into_offset_iter() {
        match std::hint::black_box(event) {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if &*language == "mermaid" => {
                diagram = Some(String::new())
            }
            Event::Text(text) => diagram.iter_mut().for_each(|diagram| diagram.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => {
                std::hint::black_box(diagram.take().map(|diagram| MERMAID_PARSER.parse_diagram_sync(&diagram).is_ok()));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Takes work item directories as arguments, and parses only the artifacts that `pdlc` evaluates.
fn main() -> std::io::Result<()> {
    const ARTIFACTS: [&str; 6] =
        ["brainstorm.md", "requirements.md", "bugfix.md", "design.md", "tasks.md", "execution-log.md"];
    let item_directories: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let parse_item = |item_directory: &PathBuf| {
        ARTIFACTS
            .iter()
            .map(|name| item_directory.join(name))
            .filter(|file| file.exists())
            .try_for_each(|file| parse_file(&file))
    };
    if let [single_directory] = item_directories.as_slice() {
        parse_item(single_directory)
    } else {
        item_directories.par_iter().try_for_each(parse_item)
    }
}
