//! Completions and man pages.

use crate::support::*;

#[test]
fn bash_completes_commands_and_flags() {
    let repo = Repo::empty();
    let complete = |words: &str, word_index: u32| {
        let last_words: Vec<_> = words.rsplit(' ').take(2).collect();
        let call =
            format!("$(complete -p the-loop | grep -o '_the[_a-z-]*') the-loop {} {}", last_words[0], last_words[1]);
        repo.write(
            "try.sh",
            format!(
                ". <(the-loop completions bash); COMP_WORDS=({words}); COMP_CWORD={word_index}; {call}; echo ${{COMPREPLY[*]}}"
            ),
        );
        repo.run_shell("bash try.sh").assert_exit_code(0)
    };
    complete("the-loop fin", 1).assert_stdout_contains("finalize-tasks");
    complete("the-loop merge --res", 2).assert_stdout_contains("--resume");
    for shell in ["zsh", "fish", "powershell"] {
        repo.run(&format!("completions {shell}")).assert_exit_code(0).assert_stdout_contains("require-approvals");
    }
}

#[test]
fn man_generates_main_page_and_subcommand_pages() {
    let repo = Repo::empty();
    repo.run("man").assert_exit_code(0).assert_stdout_contains(".TH the-loop 1");
    repo.run("man --out pages").assert_exit_code(0);
    assert!(repo.read("pages/the-loop-gate.1").contains("require\\-approvals"));
}

#[test]
fn help_lists_five_primary_commands_first_and_all_public_commands() {
    let repo = Repo::empty();
    let help = repo.run("--help").assert_exit_code(0).assert_stdout_contains("--repo").stdout;
    let listed_commands: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert_eq!(listed_commands[..5], ["init", "new", "check", "trace", "gate"]);
    let script = repo.run("completions fish").stdout;
    let commands = script
        .lines()
        .filter(|line| line.contains("needs_command\" -f -a"))
        .filter_map(|line| line.split(" -a \"").nth(1)?.split('"').next());
    let unlisted_commands: Vec<_> = commands.filter(|name| !listed_commands.contains(name)).collect();
    assert_eq!(unlisted_commands, ["help"]);
}
