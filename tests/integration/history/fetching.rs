//! `--repo`, against servers on this machine that each test starts.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;

const TOKEN: &str = "not-a-real-token-0123456789";

struct Server {
    address: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

/// A status, a header or none, and a body.
type Reply = (u16, String, Value);

impl Server {
    /// `answer` gets the whole address that is asked for, and how many requests came before.
    fn start(answer: impl Fn(&str, usize) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { address: address.clone(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let (status, header, body) =
                    answer(&format!("{address}{}", head.split(' ').nth(1).unwrap()), number);
                requests.lock().unwrap().push(head);
                let header = if header.is_empty() { header } else { header + "\r\n" };
                let reply =
                    format!("HTTP/1.1 {status} X\r\n{header}connection: close\r\n\r\n{body}");
                stream.write_all(reply.as_bytes()).unwrap();
            }
        });
        server
    }

    /// The exit status, the report and stderr.
    fn fetch(&self, arguments: &[&str]) -> (i32, Value, String) {
        let repo = Repo::empty();
        let mut command = repo.command();
        command.env("GH_TOKEN", TOKEN).env("GITHUB_TOKEN", "second-choice");
        command.args(["history", "--repo", "o/r", "--api-url", &self.address, "--format", "json"]);
        let output = command.args(["--now", &at(24 * HOUR)]).args(arguments).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!out.contains(TOKEN) && !errors.contains(TOKEN), "{out}{errors}");
        (output.status.code().unwrap(), serde_json::from_str(&out).unwrap_or_default(), errors)
    }
}

/// Lists runs as GitHub does, with its cap. Each run has one job, and the runners may not be listed.
fn github(runs: &[Value], address: &str) -> Reply {
    let (path, query) = address.split_once('?').unwrap();
    let query: HashMap<_, _> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
    if path.ends_with("/runners") {
        return (403, String::new(), json!({"message": "Resource not accessible"}));
    } else if let Some(run) = path.strip_suffix("/jobs") {
        let id = run.rsplit('/').next().unwrap().parse().unwrap();
        return (
            200,
            String::new(),
            json!({"total_count": 1, "jobs": [job(id, id, [0, 4, 9], "success")]}),
        );
    }
    let (from, to) = query["created"].split_once("..").unwrap();
    let is_wanted = |run: &&Value| {
        (from..=to).contains(&run["created_at"].as_str().unwrap())
            && query.get("status").is_none_or(|status| run["status"] == *status)
    };
    let all: Vec<_> = runs.iter().rev().filter(is_wanted).collect();
    let number: usize = query.get("page").map_or(1, |it| it.parse().unwrap());
    let shown: Vec<_> = all.iter().take(1000).skip((number - 1) * 100).take(100).collect();
    let link =
        format!("link: <{address}>; rel=\"prev\", <{address}&page={}>; rel=\"next\"", number + 1);
    let link = if number * 100 < all.len() { link } else { String::new() };
    (
        200,
        link,
        json!({"total_count": if shown.is_empty() { 0 } else { all.len() }, "workflow_runs": shown}),
    )
}

fn runs(count: u64, seconds_apart: i64) -> Vec<Value> {
    (1..=count).map(|id| run(id, id as i64 * seconds_apart, "success")).collect()
}

#[test]
fn it_gets_past_the_cap_with_the_token() {
    let all = runs(2345, 30);
    let server = Server::start(move |address, _| github(&all, address));
    let (status, found, errors) = server.fetch(&["--since", "2d", "--jobs", "3"]);
    assert_eq!((status, errors.as_str()), (0, ""));
    assert_eq!(
        [&found["runs"], &found["runs_with_jobs"], &found["queue"]["wait"]["median_s"]],
        [2345, 3, 4]
    );
    assert!(
        server.requests.lock().unwrap().iter().all(|it| it.contains(&format!("Bearer {TOKEN}")))
    );
}

#[test]
fn runs_that_cannot_be_reached_are_owned_up_to() {
    let all = runs(1001, 0);
    let server = Server::start(move |address, _| github(&all, address));
    let (status, found, errors) =
        server.fetch(&["--since", &at(-2), "--until", &at(2), "--jobs", "0"]);
    assert_eq!((status, &found["complete"]), (2, &json!(false)));
    assert!(errors.contains("the API gave 1000 of the 1001 runs"), "{errors}");
}

#[test]
fn a_watchdog_sees_a_run_that_was_queued_before_its_window() {
    let server = Server::start(|address, _| github(&[open_run(1, 0, "queued")], address));
    let (status, found, _) = server.fetch(&["--since", "1h", "--max-queue-age", "30m"]);
    assert_eq!(
        (status, &found["limits"][0]["found"]),
        (1, &json!("run 1 has been waiting for 24h"))
    );
}

#[test]
fn it_waits_out_a_rate_limit_and_tries_again_after_an_error() {
    let server = Server::start(|address, number| match number {
        0 => (429, "retry-after: 1".into(), json!({})),
        1 => (502, String::new(), json!({})),
        2 => (
            301,
            format!("location: {}", address.replace("/repos/o/r", "/repositories/1")),
            json!({}),
        ),
        _ => github(&runs(2, 1), address),
    });
    let start = Instant::now();
    let (status, found, errors) = server.fetch(&[]);
    assert_eq!((status, &found["runs"]), (0, &json!(2)));
    assert!(
        start.elapsed() > Duration::from_millis(1500) && errors.contains("waiting 1s"),
        "{errors}"
    );
}

#[test]
fn a_long_rate_limit_stops_it_before_the_next_request() {
    let server = Server::start(|address, _| {
        let (status, link, body) = github(&runs(150, 1), address);
        let reset = Timestamp::now().as_second() + HOUR;
        (status, format!("{link}\r\nx-ratelimit-remaining: 0\r\nx-ratelimit-reset: {reset}"), body)
    });
    let (status, found, errors) = server.fetch(&[]);
    assert_eq!((status, &found["runs"], &found["complete"]), (2, &json!(100), &json!(false)));
    assert!(
        errors.contains("rate limit") && server.requests.lock().unwrap().len() == 1,
        "{errors}"
    );
}

#[test]
fn no_link_or_redirect_leads_to_another_server() {
    let other = Server::start(|_, _| (200, String::new(), page(&[])));
    for (status, header) in [(200, "link: <OTHER/x>; rel=\"next\""), (302, "location: OTHER/x")] {
        let header = header.replace("OTHER", &other.address);
        let server = Server::start(move |_, _| (status, header.clone(), page(&runs(1, 1))));
        let (status, _, errors) = server.fetch(&[]);
        assert!(status == 2 && errors.contains("another host"), "{errors}");
    }
    assert!(other.requests.lock().unwrap().is_empty());
}

#[test]
fn a_token_that_the_server_repeats_is_hidden() {
    let server =
        Server::start(|_, _| (401, String::new(), json!({"message": format!("Bad {TOKEN}")})));
    let (status, found, errors) = server.fetch(&[]);
    assert_eq!((status, found), (2, Value::Null));
    assert!(errors.contains("the API answered 401: Bad ***"), "{errors}");
}
