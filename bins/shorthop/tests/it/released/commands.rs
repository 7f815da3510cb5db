//! Every released command, flag, variable and default is still there, as `--help` tells.

use std::collections::BTreeSet;

use shorthop_testkit::Settings;

use super::recorded;

#[test]
fn every_command_and_flag_is_still_there() {
    let (settings, mut facts) = (Settings::new(), BTreeSet::new());
    for program in ["shorthop", "api-server", "redirect-server"] {
        read_help(&settings, program, &mut facts);
    }
    let current: String = facts.iter().map(|fact| format!("{fact}\n")).collect();
    let released = recorded("1/commands.txt", &current);
    let gone: Vec<_> = released.lines().filter(|fact| !facts.contains(*fact)).collect();
    assert_eq!(gone, [""; 0]);
}

/// Adds a line for each thing that a script could rely on in `command` and its subcommands.
fn read_help(settings: &Settings, command: &str, facts: &mut BTreeSet<String>) {
    let words: Vec<_> = command.split(' ').collect();
    let help = settings.command(words[0]).args(&words[1..]).arg("-h").output().unwrap();
    assert!(help.status.success(), "{command} -h");
    for section in String::from_utf8(help.stdout).unwrap().split("\n\n") {
        if let Some(usage) = section.strip_prefix(&format!("Usage: {command}")) {
            facts.insert(format!("{command}: needs [{}]", required(usage).join(" ")));
        }
        for entry in entries(section) {
            match entry.split(' ').next().unwrap() {
                "help" => {}
                name if section.starts_with("Commands:") => {
                    read_help(settings, &format!("{command} {name}"), facts);
                }
                _ => facts.extend(describe(&entry).iter().map(|it| format!("{command}: {it}"))),
            }
        }
    }
}

/// The flags and values that cannot be left out. What a value is called is no promise.
fn required(usage: &str) -> Vec<&str> {
    let words = usage.split_whitespace().filter(|word| !word.starts_with('['));
    words.map(|word| if word.starts_with('<') { "VALUE" } else { word }).collect()
}

/// The entries under a heading, each on one line. Wrapped lines are indented further.
fn entries(section: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in section.lines().skip(1) {
        let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
        match entries.last_mut() {
            Some(entry) if line.starts_with(&" ".repeat(7)) => *entry += &format!(" {words}"),
            _ => entries.push(words),
        }
    }
    entries
}

fn describe(entry: &str) -> Vec<String> {
    let words: Vec<_> = entry.split(' ').map(|word| word.trim_end_matches(',')).collect();
    let flags = words.iter().take_while(|word| word.starts_with('-')).count();
    let name = if flags == 0 { "argument" } else { words[flags - 1] };
    let value = if words.get(flags).is_some_and(|it| it.starts_with('<')) { " VALUE" } else { "" };
    let note = |label| Some(entry.split_once(&format!("[{label}: "))?.1.split_once(']')?.0);

    let mut facts: Vec<_> = words[..flags].iter().map(|flag| format!("{flag}{value}")).collect();
    facts.extend(note("env").map(|it| format!("{name} from {}", it.split('=').next().unwrap())));
    facts.extend(note("default").map(|it| format!("{name} defaults to {it}")));
    let choices = note("possible values").into_iter().flat_map(|it| it.split(", "));
    facts.extend(choices.map(|it| format!("{name} takes {it}")));
    facts
}
