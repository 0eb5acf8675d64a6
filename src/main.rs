//! The command line. Exits 0 on success, 1 when the input or the operation is refused, and 2 on
//! wrong usage.

mod commands;
mod fetch_flags;
mod flags;
mod heap;
mod machine;
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod math;
mod output;
mod progress;
mod redact;
mod report;

use clap::{CommandFactory, FromArgMatches, Parser};
use cuechart_data::SourceMap;
use cuechart_data::limits::Setting;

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
    let cli = parse();
    cli.limit.iter().copied().for_each(Setting::apply);
    // Getting ready for work would take longer than this answer does.
    if matches!(cli.command, commands::Command::Version(_)) {
        run(cli.command);
    }
    heap::prepare();
    cuechart_data::parallel::start();
    stacker::grow(cuechart::stack_bytes(), || run(cli.command))
}

fn run(command: commands::Command) -> ! {
    let sources = SourceMap::new();
    let outcome = command.run(&sources).map_err(|diagnostics| report::print(&diagnostics, &sources));
    // Leaving from here spares freeing what is about to go anyway.
    std::process::exit(outcome.is_err().into())
}

/// Only the command that is named gets its flags defined. Help needs those of all.
fn parse() -> Cli {
    let mut command = Cli::command();
    if std::env::args_os().nth(1).is_none_or(|name| command.find_subcommand(name).is_none()) {
        command.build();
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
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

    #[test]
    fn every_command_has_an_example_that_parses() {
        let (mut missing, mut command) = (Vec::new(), Cli::command());
        command.build();
        for example in examples(&command, "cuechart", &mut missing) {
            let words = shlex::split(&example)
                .unwrap()
                .into_iter()
                .take_while(|word| !matches!(word.as_str(), "|" | ">" | "<"));
            if let Err(error) = Cli::try_parse_from(words) {
                panic!("`{example}`: {error}");
            }
        }
        assert_eq!(missing, [""; 0]);
    }
}
