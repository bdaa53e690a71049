//! What holds for a repair however its file is written, tried on seeded files.

use std::fs;

use super::edit::{Edit, apply};
use super::{Repairs, Request};
use crate::random::{Random, cases};
use crate::workflow::{Text, parse};

/// The ways in which a file can be saved without a change of meaning.
#[derive(Debug, Clone, Copy)]
struct Saving {
    start: &'static str,
    margin: &'static str,
    newline: &'static str,
    end: &'static str,
}

impl Saving {
    fn any(random: &mut Random) -> Self {
        Self {
            start: random.pick(&["", "\u{feff}", "# é😀\n\n", "---\n"]),
            margin: random.pick(&["", " ", "    "]),
            newline: random.pick(&["\n", "\r\n"]),
            end: random.pick(&["", "\n", "\n# end"]),
        }
    }

    fn of(self, text: &str) -> String {
        let body: String = text.lines().map(|line| format!("{}{line}\n", self.margin)).collect();
        [self.start, &body, self.end].concat().replace('\n', self.newline)
    }
}

fn script_of(file: &str) -> Text {
    parse(file, "w.yml").unwrap().steps()[0].1.as_run().unwrap().script.clone()
}

#[test]
fn an_edit_of_a_script_is_the_same_edit_of_its_file() {
    let pieces = ["a", "é", "'", "\"", "\\", "#", ": ", " b", "\nc", "\n  d", "\n\ne", "😀"];
    cases(1000, |random| {
        let script = format!("x{}y", random.text(&pieces, 10));
        let (scalar, added) = match random.below(3) {
            0 => (format!("|-\n{script}").replace('\n', "\n      "), "'\\\"\nz"),
            1 => (serde_json::to_string(&script).unwrap(), "'\\\"\nz"),
            _ => {
                (format!("'{}'", script.replace('\'', "''").replace('\n', "\n\n      ")), "'\\\"z")
            }
        };
        let file = Saving::any(random)
            .of(&format!("on: push\njobs:\n j:\n  runs-on: x\n  steps:\n  - run: {scalar}"));
        let text = script_of(&file);
        // As the repairs do, the edit covers whole words.
        let words: Vec<_> =
            text.raw.split_whitespace().filter_map(|it| text.raw.substr_range(it)).collect();
        let word = random.pick(&words);
        let bytes =
            random.pick(&[word.start..word.start, word.start..word.end, word.end..word.end]);
        let edit = Edit::replace(bytes, added);
        let patched = apply(&file, &[edit.in_file(&text, &file).unwrap()]).unwrap();
        assert_eq!(script_of(&patched).raw, apply(&text.raw, &[edit]).unwrap(), "{file:?}");
    });
}

fn repaired(text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("w.yml");
    fs::create_dir(folder.path().join(".git")).unwrap();
    fs::write(&path, text).unwrap();
    let request = Request { paths: vec![path.clone()], ..Request::default() };
    Repairs::of(&request, &|_, _| {}).unwrap().write().unwrap();
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_repair_does_not_depend_on_how_the_file_is_saved_and_needs_no_second_round() {
    let rules = [
        "alert-misses-timeout",
        "retry-ends-green",
        "handler-never-runs",
        "harmless-status-fails-step",
    ];
    let samples = rules.map(|rule| {
        let broken = fs::read_to_string(format!("workflows-under-test/{rule}/broken.yml")).unwrap();
        let fixed = repaired(&broken);
        assert_ne!(fixed, broken);
        (broken, fixed)
    });
    cases(6, |random| {
        let ((broken, fixed), saving) = (random.pick(&samples), Saving::any(random));
        let once = repaired(&saving.of(&broken));
        assert_eq!(once, saving.of(&fixed), "{saving:?}");
        assert_eq!(repaired(&once), once);
    });
}
