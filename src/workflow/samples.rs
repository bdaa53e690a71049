//! Measurements on real files, which are in the folder that `STEPDRILL_SHARED` names.

use std::path::PathBuf;

use super::{Document, load, parse};
use crate::Result;

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("STEPDRILL_SHARED").expect("STEPDRILL_SHARED is not set"))
        .join(path)
}

/// Every workflow and action of the corpus.
pub fn corpus() -> Vec<Result<Document>> {
    let entries = ignore::WalkBuilder::new(shared("corpus/repos")).standard_filters(false).build();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let mut files: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == "yml" || it == "yaml")).collect();
    files.sort();
    assert!(!files.is_empty());
    files.iter().map(load).collect()
}

#[test]
#[ignore = "needs STEPDRILL_SHARED"]
fn shared_corpus_loads() {
    let (mut loaded, mut refused) = (0, Vec::new());
    for document in corpus() {
        let Ok(document) = document.map_err(|error| refused.push(error)) else { continue };
        loaded += 1;
        let source = document.source();
        source
            .warnings
            .iter()
            .for_each(|it| println!("warning: {}", source.invalid(it.line, &it.message)));
        let lines: Vec<_> = source.text.lines().collect();
        for script in document.steps().iter().filter_map(|(_, step)| Some(&step.as_run()?.script)) {
            for (line, number) in script.raw.lines().zip(&script.lines) {
                let Some(first) = line.trim_start().chars().next() else { continue };
                assert!(lines[*number as usize - 1].contains(first), "{:?}:{number}", source.path);
            }
        }
    }
    println!("{loaded} files load");
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
#[ignore = "needs STEPDRILL_SHARED"]
fn shared_valid_parser_samples_load() {
    let (mut valid, mut invalid, mut rejected, mut warned) = (0, 0, 0, 0);
    for path in
        super::Repository::yaml_files(&shared("conformance/workflow-parser/reader")).unwrap()
    {
        let text = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        // Options, the workflow, a name and a text for each called workflow, the expected result.
        let sections: Vec<_> = text.split("\n---\n").collect();
        let (expected, sections) = sections.split_last().unwrap();
        let documents: Result<Vec<_>> =
            sections.iter().skip(1).step_by(2).map(|it| parse(it, &path)).collect();
        if !expected.contains("\"errors\"") {
            assert!(!documents.unwrap().is_empty());
            valid += 1;
            continue;
        }
        invalid += 1;
        match documents {
            Err(_) => rejected += 1,
            Ok(all) if all.iter().any(|it| !it.source().warnings.is_empty()) => warned += 1,
            Ok(_) => println!("accepted: {}", path.display()),
        }
    }
    println!(
        "{valid} valid samples load; of {invalid} invalid, {rejected} are refused and {warned} warn"
    );
    assert!(valid > 0);
}
