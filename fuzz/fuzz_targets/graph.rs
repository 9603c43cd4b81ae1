//! Compiles arbitrary bytes as a graph, and renders the graph if it is valid.

#![no_main]

use std::path::Path;

use the_loop::testing::{GraphFormat, SourceText, compile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(graph) = SourceText::decode(Path::new("graph.yaml"), bytes).ok().and_then(|source| compile(source).ok())
    {
        for format in [GraphFormat::Text, GraphFormat::Mermaid, GraphFormat::Dot] {
            graph.render(format);
        }
    }
});
