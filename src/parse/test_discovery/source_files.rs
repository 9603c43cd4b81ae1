//! Recognizes program source files, in any common programming language.

/// Markup, style sheets, data and interface descriptions are not listed.
const SOURCE_EXTENSIONS: &str = "adb ads asm astro bash bat c cc cjs clj cljc cljs cmd cob coffee cpp cr cs cts cu cxx \
    dart elm erl ex exs f90 fish fs fsx gd gleam go groovy h hh hpp hrl hs hxx java jl js jsx kt kts lisp lua m mjs ml \
    mli mm mts nim nix pas php pl pm ps1 psm1 py pyi pyw pyx qml r rb rkt rs scala scm sh sol sql sv svelte swift tcl \
    tf ts tsx v vb vhd vue zig zsh";
/// A `.js` file below one of these directories belongs to the theme of a documentation site.
const ASSET_DIRECTORIES: [&str; 3] = ["_static", "assets", "static"];
/// The spec tools install their own scripts here.
const TOOL_DIRECTORIES: [&str; 6] = [
    ".specify/extensions/",
    ".specify/integrations/",
    ".specify/scripts/",
    ".kittify/missions/",
    ".kittify/overrides/",
    ".kittify/scripts/",
];

/// `path` is relative to the project root.
pub(crate) fn is_source_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let Some((stem, extension)) = path.rsplit_once('.') else { return false };
    let is_static_asset = extension == "js"
        && (stem.ends_with(".min") || path.split('/').any(|directory| ASSET_DIRECTORIES.contains(&directory)));
    SOURCE_EXTENSIONS.split(' ').any(|known| known == extension)
        && !is_static_asset
        && !TOOL_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
}

#[cfg(test)]
mod tests {
    use super::is_source_file;

    #[test]
    fn programs_are_source_files_and_static_assets_are_not() {
        for path in ["docs/site/App.tsx", "docs/a.RB", "specs/lib/a.cpp", "docs/assets/build.py", ".kiro/hooks/a.sh"] {
            assert!(is_source_file(path), "{path}");
        }
        for path in [
            "docs/index.html",
            "docs/site.css",
            "docs/a.svg",
            "docs/api.yaml",
            "docs/v1.c/README",
            "docs/lib/mermaid.min.js",
            "docs/_static/theme.js",
            ".specify/scripts/bash/common.sh",
        ] {
            assert!(!is_source_file(path), "{path}");
        }
    }
}
