//! The forms in which runs come.

use super::*;

fn read(text: &str) -> Value {
    report(&Repo::empty().file("data.json", text), &[])
}

#[test]
fn every_form_gives_the_same_runs() {
    let runs = [run(1, 0, "success"), run(2, HOUR, "failure"), open_run(3, 2 * HOUR, "queued")];
    let as_gh = |run: &Value| {
        json!({
            "databaseId": run["id"], "workflowName": "Test", "status": run["status"],
            "conclusion": run["conclusion"].as_str().unwrap_or(""), "createdAt": run["created_at"],
            "updatedAt": run["updated_at"],
        })
    };
    let pages = [&runs[..2], &runs[2..]].map(|part| with(page(part), json!({"total_count": 3})));
    let lines =
        |each: &dyn Fn(&Value) -> Value| runs.iter().map(|it| format!("{}\n", each(it))).collect();
    let forms: [String; 9] = [
        page(&runs).to_string(),
        format!("{}{}", pages[0], pages[1]),
        json!(pages).to_string(),
        json!(runs).to_string(),
        lines(&Value::clone),
        lines(&|run| json!({"action": "completed", "workflow_run": run, "sender": {"id": 1}})),
        lines(&|run| with(as_gh(run), json!({"jobs": []}))),
        json!(runs.iter().map(as_gh).collect::<Vec<_>>()).to_string(),
        format!("\u{feff}{:#}\n\u{feff}{:#}\n", pages[0], pages[1]).replace('\n', "\r\n"),
    ];
    for form in forms {
        let found = read(&form);
        assert_eq!(found["conclusions"], json!({"success": 1, "failure": 1}), "{form}");
        assert_eq!((&found["runs"], &found["complete"]), (&json!(3), &json!(true)), "{form}");
        assert_eq!(found["unfinished"][0]["run_id"], 3, "{form}");
    }
}

#[test]
fn standard_input_is_the_default() {
    let repo = Repo::empty();
    let output = repo
        .command()
        .arg("history")
        .write_stdin(page(&[run(1, 0, "success")]).to_string())
        .unwrap();
    assert!(output.stdout.starts_with(b"1 run from"));
}

#[test]
fn the_newest_record_of_a_run_wins_in_any_order() {
    let again = json!({"run_attempt": 2, "run_started_at": at(HOUR), "updated_at": at(HOUR + 60)});
    let mut records =
        [open_run(1, 0, "queued"), run(1, 0, "failure"), with(run(1, 0, "success"), again)];
    for _ in 0..2 {
        let found = read(&json!(records).to_string());
        assert_eq!((&found["runs"], &found["conclusions"]), (&json!(1), &json!({"success": 1})));
        records.reverse();
    }
}

#[test]
fn runs_without_ids_count_once_across_files_and_each_within_one() {
    let twin = json!({"conclusion": "failure", "createdAt": at(0)});
    let repo = holding(Repo::empty(), &[twin.clone(), twin]);
    assert_eq!(report(&repo, &["data.json"])["runs"], 2);
}

#[test]
fn a_job_that_a_rerun_carries_over_counts_once() {
    let first = job(1, 1, [0, 5, 65], "success");
    let copy = with(first.clone(), json!({"id": 2, "run_attempt": 2, "created_at": at(HOUR)}));
    assert_eq!(read(&json!([copy, first, first]).to_string())["job_count"], 1);
}

#[test]
fn ghs_view_of_a_run_gives_the_wait_of_its_first_job() {
    let job = |id: u64, started, completed: &str| {
        json!({"databaseId": id, "name": format!("job {id}"), "status": "in_progress", "conclusion": "",
               "startedAt": at(started), "completedAt": completed, "steps": []})
    };
    let never = "0001-01-01T00:00:00Z";
    let view = json!({"databaseId": 7, "status": "in_progress", "conclusion": "", "createdAt": at(0),
                      "jobs": [job(1, 40, never), job(2, 100, never)]});
    let found = read(&view.to_string());
    assert_eq!(
        (&found["queue"]["wait"]["count"], &found["queue"]["wait"]["worst_s"]),
        (&json!(1), &json!(40))
    );
    assert_eq!(
        (&found["unfinished"][0]["run_id"], &found["unfinished"][0]["age_s"]),
        (&json!(7), &json!(60))
    );
}

#[test]
fn a_listing_with_more_pages_is_not_taken_for_the_whole() {
    let part = |ids: std::ops::Range<u64>, total: u64| {
        let runs: Vec<_> = ids.map(|id| run(id, 0, "success")).collect();
        with(page(&runs), json!({"total_count": total}))
    };
    let missing = |pages: &[Value]| read(&json!(pages).to_string())["missing"].clone();
    assert_eq!(
        missing(&[part(1..31, 90)]),
        json!(["a listing has 90 runs, of which the data holds 30"])
    );
    assert_eq!(missing(&[part(1..31, 40), part(101..141, 60)]).as_array().unwrap().len(), 2);
    assert_eq!(missing(&[part(1..31, 40), part(30..41, 41)]), json!([]));
    assert_eq!(missing(&[part(1..41, 40), part(31..61, 60)]), json!([]));
    let jobs = json!({"total_count": 2, "jobs": [job(1, 1, [0, 1, 2], "success")]});
    assert_eq!(missing(&[jobs]), json!(["the job listings of 1 run have more pages"]));

    let repo = holding(Repo::empty(), &[part(1..31, 90)]);
    assert!(printed(&repo, &["data.json"]).1.contains("Incomplete: a listing has 90 runs"));
    assert_eq!(printed(&repo, &["data.json", "--max-queue-age", "1h"]).0, 2);
}

#[test]
fn anything_else_is_refused_with_its_place() {
    let deep = "[".repeat(100_000);
    for (text, expected) in [
        ("", "data.json:1: column 1: it is empty"),
        ("completed\tsuccess\tCI", "data.json:1: column 1: expected JSON"),
        (
            "[]\n{\"workflow_runs\": [\n{\"id\": 1,",
            "data.json:3: column 10: the JSON ends too early",
        ),
        ("\n{\"created_at\": \"soon\"}", "data.json:2: column "),
        ("{\"conclusion\": \"sucess\"}", "unknown variant `sucess`"),
        (
            "{\"message\": \"Not Found\", \"status\": \"404\"}",
            "an error from GitHub, not data: Not Found",
        ),
        ("[{\"conclusion\": \"success\"}]", "a run needs `created_at`"),
        ("{\"id\": 1, \"created_at\": \"2026-01-01T00:00:00Z\"}", "not a workflow run"),
        ("{\"total_count\": 0, \"artifacts\": []}", "not a workflow run"),
        (&deep, "nested too deeply"),
    ] {
        let (status, said) = printed(&Repo::empty().file("data.json", text), &["data.json"]);
        assert!(status == 2 && said.contains(expected), "{expected}: {said}");
    }
}
