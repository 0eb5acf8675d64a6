//! Flags may stand anywhere on the line, as in Helm: also before the command, and between the name and
//! the source. clap takes neither, so a line that it refuses is put in order and given to it again.

use std::ffi::OsString;

use clap::{Arg, Args, Command};

use crate::flags::PlaceFlags;

/// Helm takes the flags about a cluster with these commands too, where they mean nothing. So an alias
/// such as `cuechart -n shop` works for all of Helm's commands.
const WITHOUT_CLUSTER: [&str; 10] = [
    "completion",
    "create",
    "dependency",
    "package",
    "pull",
    "push",
    "registry",
    "repo",
    "search",
    "version",
];

/// The `words` after the program's name as the command, its operands and then its flags. `root` must
/// be built. `None` if they name no command, or if an operand would then pass for a flag.
pub fn in_order(root: &Command, words: &[OsString]) -> Option<Vec<OsString>> {
    let mut cluster_flags = PlaceFlags::augment_args(Command::new("cluster")).disable_help_flag(true);
    cluster_flags.build();
    // Only the command says which flags take a value, and only they say which word is the command.
    let readings = paths(root).into_iter().filter_map(|path| {
        let ignored = WITHOUT_CLUSTER.contains(&path.first()?.get_name()).then_some(&cluster_flags);
        let line = Line::read(words, path.last()?, ignored);
        let is_named = |(command, word): (&&Command, &OsString)| {
            command.get_all_aliases().chain([command.get_name()]).any(|name| word == name)
        };
        let is_whole = line.operands.len() >= path.len() && path.iter().zip(&line.operands).all(is_named);
        is_whole.then_some(line)
    });
    let line = readings.min_by_key(|line| line.unknown_flags)?;
    let needs_separator = line.operands.iter().any(|word| is_flag(&word.to_string_lossy()));
    (!needs_separator).then(|| [line.operands, line.flags].concat())
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

/// Each command that has none below it, after those that lead to it.
fn paths(command: &Command) -> Vec<Vec<&Command>> {
    if !command.has_subcommands() {
        return vec![Vec::new()];
    }
    let commands = command.get_subcommands().filter(|inner| inner.get_name() != "help");
    commands
        .flat_map(|inner| paths(inner).into_iter().map(move |rest| [vec![inner], rest].concat()))
        .collect()
}

/// A line, as one command would read it.
#[derive(Default)]
struct Line {
    /// The words that are neither flags nor their values.
    operands: Vec<OsString>,
    flags: Vec<OsString>,
    unknown_flags: usize,
}

impl Line {
    fn read(words: &[OsString], command: &Command, ignored: Option<&Command>) -> Line {
        let (mut line, mut words) = (Line::default(), words.iter().cloned().peekable());
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            if text == "--" {
                line.operands.extend(&mut words);
            } else if !is_flag(&text) {
                line.operands.push(word);
            } else {
                let own = wants_value(command, &text);
                let known = own.or_else(|| wants_value(ignored?, &text));
                let value = words.next_if(|next| known == Some(true) && next != "--");
                line.unknown_flags += usize::from(known.is_none());
                if own.is_some() || known.is_none() {
                    line.flags.extend([word].into_iter().chain(value));
                }
            }
        }
        line
    }
}

/// Whether the word after `flag` is its value; `None` if `command` has no such flag.
fn wants_value(command: &Command, flag: &str) -> Option<bool> {
    let takes_value = |arg: &Arg| arg.get_action().takes_values() && !arg.is_require_equals_set();
    if let Some(long) = flag.strip_prefix("--") {
        let name = long.split('=').next()?;
        let is_named = |arg: &&Arg| {
            arg.get_long() == Some(name)
                || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
        };
        return command.get_arguments().find(is_named).map(|arg| takes_value(arg) && name == long);
    }
    // In `-An shop` and `-nshop`, the first letter that takes a value gets the rest of the word, or the next.
    let mut letters = flag[1..].chars();
    while let Some(letter) = letters.next() {
        if takes_value(command.get_arguments().find(|arg| arg.get_short() == Some(letter))?) {
            return Some(letters.as_str().is_empty());
        }
    }
    Some(false)
}
