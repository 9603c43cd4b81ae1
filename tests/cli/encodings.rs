//! The verdicts for the examples do not depend on encoding, line endings or formatting.

use pretty_assertions::assert_eq;

use crate::support::*;

fn collect_verdicts_after_transform(
    is_selected: impl Fn(&str) -> bool,
    transform: impl Fn(&str) -> Vec<u8>,
) -> Vec<String> {
    let repo = Repo::with_examples();
    for file in
        list_files_recursively(&repo.root.join("docs")).iter().filter(|file| is_selected(file.to_str().unwrap()))
    {
        std::fs::write(file, transform(&std::fs::read_to_string(file).unwrap())).unwrap();
    }
    let items = repo.run("check --all --format json").json();
    items
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|item| item["nodes"].as_array().unwrap())
        .map(|node| format!("{} {}", node["node"], NodeReport(node.clone()).format_summary()))
        .collect()
}

fn encode_utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn encodings_and_line_endings_do_not_affect_verdicts_or_approvals() {
    let transforms: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.trim_end().into(),
        |text| (text.replace('\n', " \n") + "\n\n").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replacen('\n', "\r\n", 3).into(),
        |text| format!("\u{feff}{text}").into(),
        |text| encode_utf_16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| encode_utf_16(text, u16::to_be_bytes),
    ];
    let expected = collect_verdicts_after_transform(|_| false, |_| Vec::new());
    assert!(expected.contains(&"\"human-approval\" pass".to_owned()));
    for (index, transform) in transforms.into_iter().enumerate() {
        assert_eq!(collect_verdicts_after_transform(|_| true, transform), expected, "way {index}");
    }
}

#[test]
fn formatting_variations_do_not_affect_agent_node_verdicts() {
    fn map_lines(text: &str, transform_line: impl Fn(&str) -> String) -> Vec<u8> {
        text.lines().map(|line| transform_line(line) + "\n").collect::<String>().into()
    }
    let transforms: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.trim_end().into(),
        |text| format!("\n\n{text}\n\n\n").into(),
        |text| map_lines(text, |line| format!("{line}  ")),
        |text| map_lines(text, |line| if line.starts_with('#') { line.to_uppercase() } else { line.to_owned() }),
        |text| {
            map_lines(text, |line| {
                line.strip_prefix("## ").map_or(line.to_owned(), |title| format!("## 1. **{title}:**"))
            })
        },
        |text| text.replace("status: approved", "Status:   'Approved'").into(),
        |text| text.replace("- [x]", "*\t[X]").into(),
    ];
    // Each transform changes the content, so line numbers shift and approvals become stale.
    let strip_line_numbers = |verdict: String| verdict.replace(|c: char| c == ':' || c.is_ascii_digit(), "");
    let filter_agent_verdicts = |verdicts: Vec<String>| {
        verdicts.into_iter().filter(|verdict| !verdict.contains("approval")).map(strip_line_numbers).collect::<Vec<_>>()
    };
    let expected = filter_agent_verdicts(collect_verdicts_after_transform(|_| false, |_| Vec::new()));
    for (index, transform) in transforms.into_iter().enumerate() {
        assert_eq!(
            filter_agent_verdicts(collect_verdicts_after_transform(|file| file.ends_with(".md"), transform)),
            expected,
            "way {index}"
        );
    }
}
