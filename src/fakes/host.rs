//! `uname`, `df` and `free`, answering as an ubuntu-24.04 runner whatever the host is.

use super::args::{Args, listed};

const GIB_IN_KIB: u64 = 1024 * 1024;

/// What the tool prints, if it is one of these.
pub fn describe(name: &str, words: &[String]) -> Option<String> {
    match name {
        "uname" => Some(uname(&Args::parse(words, ""))),
        "df" => Some(df(&Args::parse(words, "B block-size t type x exclude-type"))),
        "free" => Some(free(&Args::parse(words, "s c"))),
        _ => None,
    }
}

fn uname(args: &Args) -> String {
    let fields = [
        ("s kernel-name", "Linux"),
        ("n nodename", "runnervm"),
        ("r kernel-release", "6.11.0-1018-azure"),
        ("v kernel-version", "#18~24.04.1-Ubuntu SMP"),
        ("m machine", "x86_64"),
        ("p processor", "x86_64"),
        ("i hardware-platform", "x86_64"),
        ("o operating-system", "GNU/Linux"),
    ];
    let asked = fields.iter().filter(|(names, _)| args.has(names) || args.has("a all"));
    let values: Vec<_> = asked.map(|(_, value)| *value).collect();
    if values.is_empty() { "Linux".into() } else { values.join(" ") }
}

fn df(args: &Args) -> String {
    let unit = args.value("B block-size").unwrap_or(if args.has("m") { "1M" } else { "1K" });
    let amount = |gib: u64| {
        let count = match unit.trim_start_matches('1').chars().next() {
            _ if args.has("h H human-readable") => return format!("{gib}G"),
            Some('G') => gib,
            Some('M') => gib * 1024,
            Some(_) => gib * GIB_IN_KIB,
            None => gib * GIB_IN_KIB * 1024,
        };
        format!("{count}{}", if unit.starts_with('1') { "" } else { unit })
    };
    let columns = [
        ("source", "Filesystem", "/dev/root".into()),
        ("size", "Size", amount(72)),
        ("used", "Used", amount(50)),
        ("avail", "Avail", amount(22)),
        ("pcent", "Use%", "70%".into()),
        ("target", "Mounted on", "/".into()),
    ];
    let wanted = |field: &str| args.value("output").is_none_or(|fields| listed(fields, field));
    let (titles, values): (Vec<_>, Vec<_>) = (columns.into_iter())
        .filter(|(field, ..)| wanted(field))
        .map(|(_, title, value)| (format!("{title:<10}"), format!("{value:<10}")))
        .unzip();
    format!("{}\n{}", titles.join(" ").trim_end(), values.join(" ").trim_end())
}

fn free(args: &Args) -> String {
    let amount = |gib: u64| match () {
        () if args.has("h human") => format!("{gib}Gi"),
        () if args.has("g giga gibi") => gib.to_string(),
        () if args.has("m mega mebi") => (gib * 1024).to_string(),
        () if args.has("b bytes") => (gib * GIB_IN_KIB * 1024).to_string(),
        () => (gib * GIB_IN_KIB).to_string(),
    };
    let row = |amounts: &[u64]| -> String {
        amounts.iter().map(|gib| format!("{:>12}", amount(*gib))).collect()
    };
    format!(
        "               total        used        free      shared  buff/cache   available\nMem:    {}\nSwap:   {}",
        row(&[15, 1, 12, 0, 2, 14]),
        row(&[4, 0, 4])
    )
}
