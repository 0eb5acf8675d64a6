//! The command line. Exits 0 on success, 1 when the input or the operation is refused, and 2 on
//! wrong usage.

mod arguments;
mod commands;
mod fetch_flags;
mod flags;
mod junit;
mod machine;
mod output;
mod progress;
mod redact;
mod report;

use std::ffi::OsString;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use cuechart_data::limits::Setting;
use cuechart_data::{Node, Scope, SourceMap};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Convert Helm charts to typed CUE, check them against Kubernetes, and install them as Helm releases.
#[derive(Parser)]
#[command(name = "cuechart", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Set a limit on inputs: file-size, unpacked-size, nesting, entries, yaml-aliases, include-depth, loop-length,
    /// work, memory or output-size
    #[arg(
        long,
        global = true,
        value_name = "NAME=AMOUNT",
        value_delimiter = ',',
        env = "CUECHART_LIMITS",
        help_heading = "Limits"
    )]
    limit: Vec<Setting>,
}

fn main() {
    let cli = matches(&Vec::from_iter(std::env::args_os()))
        .and_then(|matches| Cli::from_arg_matches(&matches))
        .unwrap_or_else(|error| refuse_usage(&error));
    // Getting ready for work would take longer than this answer does.
    if matches!(cli.command, commands::Command::Version(_)) {
        run(cli.command);
    }
    let scope = Scope {
        limits: cli.limit.into_iter().collect(),
        process_size: Some(|| memory_stats::memory_stats().map(|stats| stats.physical_mem)),
        ..Scope::default()
    };
    cuechart::run(&scope, || {
        cuechart_data::parallel::start();
        run(cli.command)
    })
}

/// The message quotes the word at fault, which may be a password whose flag was forgotten.
fn refuse_usage(error: &clap::Error) -> ! {
    let words = std::env::args_os().map(|word| word.to_string_lossy().as_ref().into()).collect::<Vec<Node>>();
    redact::hide_named(&words.into());
    let message = error.to_string();
    if error.use_stderr() && !message.lines().all(redact::is_harmless) {
        report::note(&redact::prose(message.trim_end()));
        std::process::exit(error.exit_code());
    }
    error.exit()
}

fn run(command: commands::Command) -> ! {
    let sources = SourceMap::new();
    let outcome = command.run(&sources).map_err(|diagnostics| report::print(&diagnostics, &sources));
    // Leaving from here spares freeing what is about to go anyway.
    std::process::exit(outcome.is_err().into())
}

/// Only the command that is named gets its flags defined. Help needs those of all.
fn matches(words: &[OsString]) -> Result<ArgMatches, clap::Error> {
    let mut command = Cli::command();
    if words.get(1).is_none_or(|name| command.find_subcommand(name).is_none()) {
        command.build();
    }
    command.try_get_matches_from(words).or_else(|error| {
        let mut command = Cli::command();
        command.build();
        let Some((program, rest)) = words.split_first() else { return Err(error) };
        let Some(ordered) = arguments::in_order(&command, rest) else { return Err(error) };
        // The last of a repeated flag counts. Only here, or an operand after `--` would replace another.
        Cli::command().args_override_self(true).try_get_matches_from([program].into_iter().chain(&ordered))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The commands of the examples in the help of `command` and below it. Notes each that has none.
    fn examples(command: &clap::Command, path: &str, missing: &mut Vec<String>) -> Vec<String> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let lines = help.lines().filter_map(|line| line.find("cuechart ").map(|at| line[at..].to_owned()));
        let mut found: Vec<String> = lines.collect();
        if command.get_name() != "cuechart" && !found.iter().any(|line| line.starts_with(path)) {
            missing.push(path.into());
        }
        for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
            found.extend(examples(inner, &format!("{path} {}", inner.get_name()), missing));
        }
        found
    }

    /// The words of an example, up to a pipe or a redirection.
    fn words(example: &str) -> Vec<String> {
        let mut words = shlex::split(example).unwrap();
        words.truncate(words.iter().take_while(|word| !matches!(word.as_str(), "|" | ">" | "<")).count());
        words
    }

    /// The commands that a line names, and the values that it gives to each argument.
    fn meaning(words: &[String]) -> Vec<String> {
        let all = matches(&Vec::from_iter(words.iter().map(OsString::from)))
            .unwrap_or_else(|error| panic!("`{}`: {error}", words.join(" ")));
        let (mut found, mut level) = (Vec::new(), &all);
        while let Some((name, inner)) = level.subcommand() {
            found.push(name.to_owned());
            level = inner;
        }
        let depth = found.len();
        for id in level.ids().filter(|id| !id.as_str().starts_with(char::is_uppercase)) {
            found.push(format!("{id}={:?}", level.get_raw(id.as_str()).map(Vec::from_iter)));
        }
        found[depth..].sort();
        found
    }

    #[test]
    fn the_flags_of_every_example_may_stand_anywhere() {
        let mut command = Cli::command();
        command.build();
        let mut moved = 0;
        for example in examples(&command, "cuechart", &mut Vec::new()) {
            let mut words = words(&example);
            words.push("--limit=nesting=9".into());
            let expected = meaning(&words);
            let rest = Vec::from_iter(words.drain(1..).map(OsString::from));
            let ordered = arguments::in_order(&command, &rest).unwrap();
            words.extend(ordered.into_iter().map(|word| word.into_string().unwrap()));
            let flags = words.split_off(words.iter().position(|word| word.starts_with('-')).unwrap());
            for at in 1..=words.len() {
                assert_eq!(meaning(&[&words[..at], &flags, &words[at..]].concat()), expected, "{example}");
                moved += 1;
            }
        }
        assert!(moved > 100);
    }

    #[test]
    fn lines_mean_what_they_mean_to_helm() {
        for (line, plain) in [
            ("-n list list", "list -n list"),
            ("-n create ls -a", "list -a -n create"),
            ("-n a list -n b", "list -n b"),
            ("-anx list", "list -a -n x"),
            ("install --wait r ./c", "install r ./c --wait"),
            ("--set a=1 template r --set a=2 ./c --set a=3", "template r ./c --set a=1 --set a=2 --set a=3"),
            ("template r -n a -n b ./c", "template r ./c -n b"),
            ("show values --devel ./c", "show values ./c --devel"),
            ("template -f - ./c", "template ./c -f -"),
            ("-n x template r -- ./c", "template r ./c -n x"),
            ("--version 1 pull team/web", "pull team/web --version 1"),
            ("-n x --kubeconfig k repo list", "repo list"),
        ] {
            let [line, plain] = [line, plain].map(|line| meaning(&words(&format!("cuechart {line}"))));
            assert_eq!(line, plain);
        }
        for line in
            ["template r ./c -f", "--bogus list", "-n x stack apply", "template a --set a=b c d", "-n x"]
        {
            let words = Vec::from_iter(words(&format!("cuechart {line}")).iter().map(OsString::from));
            assert_eq!(matches(&words).unwrap_err().exit_code(), 2, "{line}");
        }
    }

    #[test]
    fn every_command_has_an_example_that_parses() {
        let (mut missing, mut command) = (Vec::new(), Cli::command());
        command.build();
        for example in examples(&command, "cuechart", &mut missing) {
            if let Err(error) = Cli::try_parse_from(words(&example)) {
                panic!("`{example}`: {error}");
            }
        }
        assert_eq!(missing, [""; 0]);
    }
}
