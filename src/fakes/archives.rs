//! tar, unzip and the compressors. They unpack a placeholder, reject a failed download, and leave
//! true data to the real program.

use super::actions::{complain, fail, make_parent, write_file};
use super::args::{Args, listed, split_program};
use super::placeholder::{PLACEHOLDER, is_failed_download, is_placeholder};
use super::web::{names_stdin, read_input};
use super::{Action, Surroundings};

pub const TOOLS: &str =
    "tar unzip zip gzip gunzip zcat xz unxz xzcat zstd unzstd zstdcat bzip2 bunzip2 bzcat";

const TAR_VALUED: &str = "f file C directory T files-from X exclude-from I use-compress-program b H format \
    exclude strip-components transform owner group mode mtime sort";

/// A call that unpacks, lists or tests an archive.
struct Unpacking {
    /// The family of the tool, such as `gzip` for `zcat`.
    tool: &'static str,
    archive: String,
    /// What is known to come out: files, or `-` for stdout.
    products: Vec<String>,
    /// A folder that the tool creates.
    creates: Option<String>,
    /// A folder that must be there already.
    needs: Option<String>,
}

pub fn succeed(argv: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let Some(call) = unpacking(argv) else { return vec![Action::RunReal] };
    let Some(content) = read_input(around, &call.archive) else { return missing(&call) };
    if is_failed_download(&content) {
        return spoiled(&call, content.is_empty());
    }
    if !is_placeholder(&content) {
        return vec![Action::RunReal];
    }
    if let Some(folder) = call.needs.filter(|folder| !around.exists(folder)) {
        return tar_gives_up(&format!("tar: {folder}: Cannot open: No such file or directory"));
    }
    let mut actions: Vec<_> = call.creates.into_iter().map(Action::MakeDir).collect();
    for product in call.products {
        match product.as_str() {
            "-" => actions.push(Action::Stdout(PLACEHOLDER.into())),
            path => {
                actions.extend(make_parent(path).into_iter().chain([write_file(path, PLACEHOLDER)]))
            }
        }
    }
    actions
}

pub fn reads_stdin(argv: &[String]) -> bool {
    unpacking(argv).is_some_and(|call| names_stdin(&call.archive))
}

fn unpacking(argv: &[String]) -> Option<Unpacking> {
    match split_program(argv) {
        ("zip", _) => None,
        ("tar", words) => tar(&with_dashes(words)),
        ("unzip", words) => unzip(words),
        (name, words) => decompressor(name, words),
    }
}

/// Rewrites `tar xfC a b` as `tar -x -f a -C b`.
fn with_dashes(words: &[String]) -> Vec<String> {
    let Some((letters, rest)) = words.split_first().filter(|(first, _)| !first.starts_with('-'))
    else {
        return words.to_vec();
    };
    let mut rest = rest.iter().cloned();
    let mut rewritten = Vec::new();
    for letter in letters.chars().map(String::from) {
        rewritten.push(format!("-{letter}"));
        rewritten.extend(listed(TAR_VALUED, &letter).then(|| rest.next()).flatten());
    }
    rewritten.into_iter().chain(rest).collect()
}

/// The members named on the command line, as paths in `folder`.
fn members(names: &[&str], folder: Option<&str>, stripped: usize) -> Vec<String> {
    let plain = names.iter().filter(|name| !name.contains(['*', '?']) && !name.ends_with('/'));
    let kept = plain.filter_map(|name| name.splitn(stripped.saturating_add(1), '/').nth(stripped));
    kept.map(|name| folder.map_or(name.into(), |folder| format!("{folder}/{name}"))).collect()
}

fn tar(words: &[String]) -> Option<Unpacking> {
    let args = Args::parse(words, TAR_VALUED);
    let folder = args.value("C directory");
    let products = match () {
        () if args.has("t list") => vec!["-".into()],
        () if !args.has("x extract get") => return None,
        () if args.has("O to-stdout") => vec!["-".into()],
        () => {
            let stripped = args.value("strip-components").and_then(|count| count.parse().ok());
            members(&args.operands, folder, stripped.unwrap_or(0))
        }
    };
    let tool = if args.has("z gzip") { "tar -z" } else { "tar" };
    let archive = args.value("f file").unwrap_or("-").into();
    Some(Unpacking { tool, archive, products, creates: None, needs: folder.map(String::from) })
}

fn unzip(words: &[String]) -> Option<Unpacking> {
    let args = Args::parse(words, "d P x");
    let (archive, names) =
        args.operands.split_first().filter(|(archive, _)| !archive.contains('*'))?;
    let folder = args.value("d");
    let products = if args.has("p c l t Z") { vec!["-".into()] } else { members(names, folder, 0) };
    Some(Unpacking {
        tool: "unzip",
        archive: (*archive).into(),
        products,
        creates: folder.map(String::from),
        needs: None,
    })
}

fn decompressor(name: &str, words: &[String]) -> Option<Unpacking> {
    let args = Args::parse(words, "o S suffix T threads");
    let tool = match name {
        "gzip" | "gunzip" | "zcat" => "gzip",
        "xz" | "unxz" | "xzcat" => "xz",
        "zstd" | "unzstd" | "zstdcat" => "zstd",
        _ => "bzip2",
    };
    if (name == tool && !args.has("d decompress t test")) || args.has("version help") {
        return None;
    }
    let archive = args.operands.first().copied().unwrap_or("-");
    let product = match args.value("o") {
        _ if args.has("t test") => None,
        Some(path) => Some(path.into()),
        None if name.ends_with("cat") || args.has("c stdout") || names_stdin(archive) => {
            Some("-".into())
        }
        None => archive.rsplit_once('.').map(|(stem, suffix)| match suffix.starts_with('t') {
            true => format!("{stem}.tar"),
            false => stem.into(),
        }),
    };
    Some(Unpacking {
        tool,
        archive: archive.into(),
        products: product.into_iter().collect(),
        creates: None,
        needs: None,
    })
}

fn tar_gives_up(cause: &str) -> Vec<Action> {
    fail(2, format!("{cause}\ntar: Error is not recoverable: exiting now"))
}

fn missing(Unpacking { tool, archive, .. }: &Unpacking) -> Vec<Action> {
    match *tool {
        "tar" | "tar -z" => {
            tar_gives_up(&format!("tar: {archive}: Cannot open: No such file or directory"))
        }
        "unzip" => fail(
            9,
            format!("unzip:  cannot find or open {archive}, {archive}.zip or {archive}.ZIP."),
        ),
        _ => fail(1, format!("{tool}: {archive}: No such file or directory")),
    }
}

fn spoiled(Unpacking { tool, archive, .. }: &Unpacking, empty: bool) -> Vec<Action> {
    let name = if names_stdin(archive) { "stdin" } else { archive };
    let gzip_cause = if empty { "unexpected end of file" } else { "not in gzip format" };
    match *tool {
        "tar -z" => {
            tar_gives_up(&format!("\ngzip: stdin: {gzip_cause}\ntar: Child returned status 1"))
        }
        "tar" => vec![
            complain("tar: This does not look like a tar archive"),
            complain("tar: Exiting with failure status due to previous errors"),
            Action::Exit(2),
        ],
        "unzip" => {
            fail(9, format!("unzip:  cannot find zipfile directory in one of {name} or {name}.zip"))
        }
        "gzip" => fail(1, format!("\ngzip: {name}: {gzip_cause}")),
        "bzip2" => fail(2, format!("bzip2: {name} is not a bzip2 file.")),
        "zstd" => fail(
            1,
            format!("zstd: {name}: {}", if empty { gzip_cause } else { "unsupported format" }),
        ),
        _ => fail(1, format!("{tool}: {name}: File format not recognized")),
    }
}
