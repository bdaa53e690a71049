//! What a successful call of the generic fake prints and leaves behind.

use super::actions::{Sink, fail, print_line, write_file};
use super::args::{Args, base_name, listed, split_program};
use super::catalogue::Entry;
use super::{Action, PLACEHOLDER, Surroundings, catalogue, host};

/// Nothing, unless silence would be false to life.
pub fn succeed(argv: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let (name, words) = split_program(argv);
    if let Some(actions) = creations(name, words, around) {
        return actions;
    }
    if let Some(path) = output_file(argv).filter(|path| around.can_write(path)) {
        return vec![write_file(path, PLACEHOLDER)];
    }
    let text = host::describe(name, words)
        .or_else(|| catalogue::answer(argv).map(|text| fill_in(text, around)))
        .or_else(|| {
            matches!(words, [only] if only == "--version").then(|| format!("{name} 1.0.0"))
        });
    text.map(print_line).into_iter().collect()
}

/// The file that an option such as `-o` asks for.
fn output_file(argv: &[String]) -> Option<&str> {
    let options = Entry::of(argv)?.setting("output")?;
    let is_option =
        |word: &str| word.starts_with('-') && listed(options, word.trim_start_matches('-'));
    let path = argv.iter().skip_while(|word| !is_option(word)).nth(1)?;
    Sink::at(path).file().filter(|path| !path.ends_with(['/', '.']))
}

/// Folders that the rest of a script will expect.
fn creations(name: &str, words: &[String], around: &mut dyn Surroundings) -> Option<Vec<Action>> {
    let valued = match name {
        "git" => {
            "C c b branch depth o origin filter reference j jobs config shallow-since template"
        }
        "uv" | "virtualenv" => "p python prompt",
        _ if name.starts_with("python") => "prompt",
        _ => return None,
    };
    let args = Args::parse(words, valued);
    let folder = match (name, args.operands.as_slice()) {
        ("git", ["clone", source, rest @ ..]) => {
            let folder = rest.first().copied().unwrap_or_else(|| clone_folder(source));
            let parent = args.value("C").filter(|_| !folder.starts_with('/'));
            return Some(clone(
                &parent.map_or(folder.into(), |parent| format!("{parent}/{folder}")),
                around,
            ));
        }
        ("uv", ["venv"]) => ".venv",
        ("uv", ["venv", folder]) | ("virtualenv", [folder]) => folder,
        (_, ["venv" | "virtualenv", folder, ..]) if args.has("m") => folder,
        _ => return None,
    };
    Some(vec![
        Action::MakeDir(format!("{folder}/bin")),
        write_file(format!("{folder}/bin/activate"), ""),
    ])
}

/// The folder that git picks for a clone of `source`.
pub fn clone_folder(source: &str) -> &str {
    let name = base_name(source.trim_end_matches('/'));
    name.strip_suffix(".git").unwrap_or(name)
}

/// Clones into `folder`, which gets a `.git`, so that a second clone finds it in use.
pub fn clone(folder: &str, around: &mut dyn Surroundings) -> Vec<Action> {
    if around.has_entries(folder) {
        let message = format!(
            "fatal: destination path '{folder}' already exists and is not an empty directory."
        );
        return fail(128, message);
    }
    let folder = if folder.is_empty() { "." } else { folder };
    vec![Action::MakeDir(format!("{folder}/.git"))]
}

/// Replaces the escapes and the `{NAME:default}` variables of `answers.txt`.
fn fill_in(text: &str, around: &mut dyn Surroundings) -> String {
    let text = text.replace("\\n", "\n").replace("\\t", "\t");
    let parts = text.split_once('{').and_then(|(before, rest)| {
        let (variable, after) = rest.split_once('}')?;
        Some((before, variable.split_once(':')?, after))
    });
    let Some((before, (name, default), after)) = parts else { return text };
    let value = match name {
        "GITHUB_SHA_SHORT" => around.env("GITHUB_SHA").map(|sha| format!("{sha:.7}")),
        _ => around.env(name),
    };
    format!("{before}{}{after}", value.as_deref().unwrap_or(default))
}
