//! What `--help` has besides the options: the groups of commands, and an example of each command.

use clap::Command;
use clap::builder::Styles;

const GROUPS: [(&str, &[&str]); 8] = [
    ("Try it", &["demo", "eval", "regress"]),
    ("Keys and data", &["keygen", "encrypt", "decrypt", "cache"]),
    ("Programs", &["compile", "asm", "disasm", "run", "ring"]),
    ("Tables", &["table", "query"]),
    ("Drives", &["info", "selftest", "vm", "blob", "column", "load", "release", "secret"]),
    ("Measuring", &["bench", "report"]),
    ("Designing hardware", &["core", "explore", "card"]),
    ("Your shell", &["completions"]),
];

/// Pairs of lines: a comment, and the command line that it explains. Blank lines are ignored.
const EXAMPLES: &str = include_str!("examples.txt");

const FIRST_STEPS: &str = "\
To start, run `torusdrive demo --params small`. It needs no hardware.
`torusdrive COMMAND --help` shows a command's options and examples.";

/// Groups the commands in the top help, and gives each command its examples.
pub fn add(all: Command) -> Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = all.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    // clap has one heading for all commands, so the template lists them itself.
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (group, names) in GROUPS {
        template += &format!("\n{header}{group}:{header:#}\n");
        for name in names {
            let about = all.find_subcommand(name).and_then(Command::get_about).expect("a described command");
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}\n\n{FIRST_STEPS}");
    all.help_template(template).mut_subcommands(|command| with_examples(command, "torusdrive"))
}

/// A command that has subcommands shows the examples of them all.
fn with_examples(command: Command, parent: &str) -> Command {
    let (path, header) = (format!("{parent} {}", command.get_name()), *Styles::default().get_header());
    let shown: Vec<_> = examples_of(&path).map(|[comment, line]| format!("  {comment}\n  {line}")).collect();
    command
        .after_help(format!("{header}Examples:{header:#}\n{}", shown.join("\n\n")))
        .mut_subcommands(|inner| with_examples(inner, &path))
}

fn examples() -> impl Iterator<Item = [&'static str; 2]> {
    let mut lines = EXAMPLES.lines().filter(|line| !line.is_empty());
    std::iter::from_fn(move || Some([lines.next()?, lines.next()?]))
}

/// `path` is a command in full, such as `torusdrive blob ls`.
fn examples_of(path: &str) -> impl Iterator<Item = [&'static str; 2]> {
    examples().filter(move |[_, line]| format!("{} ", invocation(line)).starts_with(&format!("{path} ")))
}

/// The command in a line, without the shell's syntax around it.
fn invocation(line: &str) -> &str {
    let line = line.strip_prefix("source <(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(line);
    line.split(" > ").next().unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parser;

    /// Splits as a shell does, where the only quotes are single ones.
    fn words(line: &str) -> Vec<&str> {
        let split = |(index, part)| match index % 2 {
            0 => str::split_whitespace(part).collect(),
            _ => vec![part],
        };
        line.split('\'').enumerate().flat_map(split).collect()
    }

    #[test]
    fn every_command_is_in_one_group() {
        let all = parser();
        let mut names: Vec<_> = all.get_subcommands().map(Command::get_name).collect();
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        names.sort();
        grouped.sort();
        assert_eq!(names, grouped);
    }

    #[test]
    fn every_command_has_an_example_and_explains_its_arguments() {
        fn check(command: &Command, parent: &str) {
            let path = format!("{parent} {}", command.get_name());
            assert!(!command.is_hide_set(), "completion scripts would offer {path}");
            let shown = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(shown.contains(&path), "{path} has no example");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{path}: {} has no help", argument.get_id());
            }
            command.get_subcommands().for_each(|inner| check(inner, &path));
        }
        parser().get_subcommands().for_each(|command| check(command, "torusdrive"));
    }

    #[test]
    fn the_parser_accepts_every_example() {
        assert_eq!(2 * examples().count(), EXAMPLES.lines().filter(|line| !line.is_empty()).count());
        for [comment, line] in examples() {
            let words = words(invocation(line));
            assert!(comment.starts_with("# ") && words[0] == "torusdrive", "{comment}\n{line}");
            parser().try_get_matches_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
