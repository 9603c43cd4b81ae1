//! Names that denote a regular file. Any other name in `owned_files` may denote a directory.

/// Suffixes that directories also use, such as `d`, `app`, `com` and `bundle`, are excluded.
const FILE_EXTENSIONS: &str = "adoc asm astro avif bash bat bazel bib bin bmp bzl c cabal cc cfg cjs clj cljs cmake cmd \
    conf cpp crt cs cshtml csproj css csv cts cu cue cxx dart diff dockerfile docx ebuild ejs el elm env erb erl ex \
    example exs feature fish fs fsproj gemspec gif glsl go golden gql gradle graphql groovy gz h hbs hcl hh hpp hrl hs \
    htm html ico in ini ipynb j2 java jinja jl jpeg jpg js json json5 jsonc jsonl jsx kt kts less lock log lua m md mdc \
    mdx mjs mk ml mli mm mmd mod mp3 mp4 mts ndjson nim nix otf patch pbxproj pdf pem php pl plist pm png po pot prisma \
    properties props proto ps1 psm1 puml py pyi pyx qml r rake razor rb resx rs rst sample sass sbt scala scss sh sln \
    snap sol sql storyboard strings sum svelte svg swift tar tex tf tfvars tmpl toml tpl ts tsv tsx ttf twig txt vb vue \
    wasm wav webmanifest webp wgsl woff woff2 xaml xcstrings xib xlsx xml xsd yaml yml zig zip zsh";

/// Case-sensitive: `LICENSE` is a file, and `license` may be a directory.
const FILE_NAMES: &str = "AUTHORS BUILD Brewfile CHANGELOG CNAME CODEOWNERS CONTRIBUTING COPYING Caddyfile Containerfile \
    Dockerfile Fastfile GNUmakefile Gemfile Jenkinsfile Justfile LICENCE LICENSE Makefile NOTICE OWNERS Pipfile Podfile \
    Procfile README Rakefile Tiltfile VERSION Vagrantfile WORKSPACE gradlew justfile makefile mvnw py.typed \
    .babelrc .browserslistrc .clang-format .clang-tidy .coveragerc .editorconfig .envrc .eslintrc .flake8 \
    .gitattributes .gitkeep .gitmodules .htaccess .keep .mailmap .nojekyll .npmrc .nvmrc .prettierrc .pylintrc \
    .tool-versions .yarnrc";

/// Prefixes of file names that end in a variant, as in `Dockerfile.dev`.
const FILE_PREFIXES: [&str; 5] = [".env.", "Containerfile.", "Dockerfile.", "LICENSE-", "Makefile."];

/// Suffixes of dotfiles, as in `.dockerignore` and `.python-version`.
const DOTFILE_SUFFIXES: [&str; 2] = ["ignore", "-version"];

/// Whether `name`, one path segment, is conventionally a regular file.
pub(crate) fn is_file_name(name: &str) -> bool {
    let has_file_extension = name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| FILE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension)));
    has_file_extension
        || FILE_NAMES.split(' ').any(|known| known == name)
        || FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (name.starts_with('.') && DOTFILE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)))
}

#[cfg(test)]
mod tests {
    use super::is_file_name;

    #[test]
    fn known_extensions_and_names_are_files() {
        for name in "a.py A.MD a.test.tsx Makefile Dockerfile.dev LICENSE .gitignore .env .env.local".split(' ') {
            assert!(is_file_name(name), "{name}");
        }
    }

    #[test]
    fn other_names_may_be_directories() {
        for name in "profile Profile API v1.2 2024 conf.d .github Shop.Web example.com license ts 文档 a.".split(' ')
        {
            assert!(!is_file_name(name), "{name}");
        }
    }
}
