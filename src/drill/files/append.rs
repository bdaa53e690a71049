//! Adding a drill to a drill file, with every byte that is there left as it is.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use super::{DrillFile, DrillStatus, Loaded, Suite};
use crate::drill::builder::find_workflow;
use crate::drill::yaml;
use crate::replace::replace_file;
use crate::trace::Sandbox;
use crate::workflow::Repository;
use crate::{Error, Result};

/// Writes `entry` to `file` of the repository if it passes there, and gives the text that was added.
pub fn append_drill(
    repository: &Repository,
    file: &Path,
    workflow: &str,
    mut entry: Map<String, Value>,
    sandbox: Option<Sandbox>,
) -> Result<String> {
    let refuse =
        |why: String| Error::Usage(format!("nothing was saved to {}: {why}", file.display()));
    let path = repository.root().join(file);
    let root = repository.root().canonicalize().map_err(Error::io(repository.root()))?;
    let nearest = path.ancestors().find_map(|it| it.canonicalize().ok());
    if !nearest.is_some_and(|it| it.starts_with(root)) {
        return Err(refuse("a link leads out of the repository".into()));
    }
    let parse = |text: &str| yaml::parse::<DrillFile>(text.trim_start_matches('\u{feff}'), &path);
    let old = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(Error::io(&path))?,
    };
    let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let is_blank = old.trim_start_matches('\u{feff}').lines().all(is_aside);
    let known = if is_blank { None } else { Some(parse(&old)?) };
    let (at, indent, head) = match &known {
        None => (
            old.len(),
            2,
            format!("{}drills:\n", to_yaml(&serde_json::json!({ "workflow": workflow }))?),
        ),
        Some(known) => {
            if let Some(same) = known.drills.iter().find(|it| entry["name"] == *it.value.name) {
                let name = &same.value.name;
                return Err(refuse(format!("it has a drill named `{name}`; choose another name")));
            }
            let find = |name: &Path| find_workflow(repository, name).ok();
            if known.workflow.as_deref().and_then(find) != find(workflow.as_ref()) {
                entry.shift_insert(1, "workflow".into(), workflow.into());
            }
            let last =
                known.drills.last().and_then(|it| end_of_item(&old, it.referenced.line() as usize));
            let (at, indent) =
                last.ok_or_else(|| refuse("write its `drills` with a `-` for each drill".into()))?;
            (at, indent, String::new())
        }
    };
    let lead = |first| format!("{:indent$}{}", "", if first { "- " } else { "  " });
    let entry = to_yaml(&entry.into())?;
    let added: String = entry
        .lines()
        .enumerate()
        .map(|(index, line)| format!("{}{line}\n", lead(index == 0)))
        .collect();
    let (before, after) = old.split_at(at);
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let text = format!("{before}{}{after}", format!("{gap}{head}{added}").replace('\n', newline));

    let loaded =
        Loaded { content: parse(&text)?, repository: Repository::find(repository.root())?, path };
    let meaning = |drills: &[serde_saphyr::Spanned<super::Entry>]| {
        format!("{:?}", drills.iter().map(|it| &it.value).collect::<Vec<_>>())
    };
    let kept = known.as_ref().map_or(&[][..], |known| &known.drills);
    let new =
        loaded.content.drills.split_last().filter(|(_, others)| meaning(others) == meaning(kept));
    let (new, _) = new.ok_or_else(|| refuse("adding to it would change another drill".into()))?;
    // A stub is found from the file's folder.
    let folder = loaded.path.with_file_name("");
    fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    let result = Suite { sandbox, ..Suite::default() }.run_one(&loaded, &new.value, 0);
    if result.status != DrillStatus::Passed {
        let _ = fs::remove_dir(folder);
        return Err(refuse(format!(
            "the drill would not pass there: {}",
            result.problems.join("; ")
        )));
    }
    replace_file(&loaded.path, &text).map_err(Error::io(&loaded.path))?;
    Ok(added)
}

fn to_yaml(value: &Value) -> Result<String> {
    serde_saphyr::to_string(value).map_err(|error| Error::Usage(error.to_string()))
}

fn is_aside(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// The offset after the item of a block sequence that starts at this line, and the column of its dash.
fn end_of_item(text: &str, line: usize) -> Option<(usize, usize)> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_dash =
        |at: &usize| lines.get(*at).is_some_and(|it| it.split_whitespace().next() == Some("-"));
    // The dash may have a line to itself.
    let first = (line.saturating_sub(2)..line).rfind(is_dash)?;
    let indent = depth(lines[first]);
    let inside = lines
        .iter()
        .enumerate()
        .skip(first + 1)
        .take_while(|(_, it)| is_aside(it) || depth(it) > indent);
    let last = inside.filter(|(_, it)| depth(it) > indent && !it.trim().is_empty()).last();
    Some((lines[..=last.map_or(first, |(at, _)| at)].concat().len(), indent))
}
