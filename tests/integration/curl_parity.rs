//! One table of cases, run against the fake and against the real curl or wget on a loopback server.
//!
//! Both must print the same, exit the same and make the same number of attempts. Where curl's versions
//! word a message differently, the case sends it to `/dev/null`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use regex::Regex;

use crate::common::{Repo, log};

const REPLY: &str = "hello";

/// What curl's builds and versions word or wrap differently.
const REWORDINGS: [(&str, &str); 3] =
    [(" or 'curl --manual'", ""), ("Could not", "Couldn't"), (" \nWarning: ", " ")];

/// The fault of each attempt, and a script in which `$U` is the server.
const CURL: &[(&str, &str)] = &[
    ("ok", "curl -s $U"),
    ("ok", "curl $U 2>&1 | sed -n 1,2p"),
    ("ok", "curl -si $U"),
    ("ok", "curl -sI $U"),
    ("ok", "curl -sD head -o body $U; cat head body"),
    ("ok", "curl -sD- -o /dev/null $U"),
    ("ok", "curl -sO --output-dir a/b --create-dirs $U/x.bin?v=1; cat a/b/x.bin"),
    ("ok", "curl -s -o one $U -O $U/two $U; cat one two"),
    (
        "ok",
        r"curl -s -w '\n%{http_code} %{exitcode} %{size_download} %{content_type} %{method} 100%%\t%header{content-length}' $U",
    ),
    ("ok", "curl -s -w 'a%{stderr}b%{stdout}c%{onerror}d' $U"),
    ("ok", "curl -s -w '%{nope}' $U"),
    (
        "ok",
        "echo '%{url_effective}' > format; curl -sG -d a=1 --data-urlencode 'b=c d&' -w @format $U/q",
    ),
    (
        "ok",
        r"printf 'a\nb\n' > f; curl -s -d @f --data-binary @f -w ' %{method} %{size_upload}' $U",
    ),
    ("ok", "echo abc | curl -s -XPATCH --data-binary @- -w ' %{method} %{size_upload}' $U"),
    ("ok", "echo abc > f; curl -s -T f -w ' %{method} %{size_upload}' $U/f"),
    ("ok", "echo abc > f; curl -s -F 'a=@f;type=text/plain' -w ' %{method}' $U"),
    ("ok", r#"curl -sf --json '{"a": 1}' $U"#),
    ("ok", r#"curl -sSf -H 'Content-Type: application/json' -d '{"a": "b"c"}' $U"#),
    ("ok", r#"echo "url = \"$U\"" | curl -sK -"#),
    ("ok", "curl --sil --no-buffer --max-t 5 --url $U"),
    ("ok", "curl -s -o absent/file -w '%{http_code}' $U"),
    ("ok", "curl -s $U/a[b]"),
    ("ok", "curl -sg $U/a[b]"),
    ("ok", "curl -s -w '%{http_code}' ''"),
    ("ok", "curl -s \"$U/a b\""),
    ("ok", "curl -s nonsense://127.0.0.1"),
    ("ok", "curl -s 2>/dev/null"),
    ("ok", "curl --nope $U"),
    ("ok", "curl --max-time=3 $U"),
    ("ok", "curl --no-max-time $U"),
    ("ok", "curl --max $U"),
    ("ok", "curl -m soon $U"),
    ("ok", "curl --retry '' $U"),
    ("ok", "curl --retry -1 $U"),
    ("ok", "curl $U -H"),
    ("ok", "curl -s -F a=@absent $U"),
    ("ok", "curl -s -T absent $U 2>/dev/null"),
    ("ok", "curl -sI -d a $U"),
    ("http:201", "curl -sf -w ' %{http_code}' $U"),
    ("http:204", "curl -sf -o body $U; wc -c body"),
    ("http:302", "curl -sf -w '%{http_code} %{redirect_url}' $U/a"),
    ("http:302", "curl -siL -w ' %{http_code} %{num_redirects} %{url_effective}' $U/a"),
    ("http:404", "curl -s $U"),
    ("http:404", "curl -sf -w '%{http_code}' $U"),
    ("http:404", "curl -fsSL --retry 2 $U"),
    ("http:404", "curl -sf --no-fail $U"),
    ("http:503", "curl -sS --fail-with-body -d a $U"),
    ("http:503", "curl -sif $U"),
    ("http:503", "echo old > f; curl -sf -o f $U; cat f"),
    ("http:503,ok", "curl -sSf $U $U"),
    ("ok,http:503", "curl -sSf $U $U"),
    ("http:503,ok", "curl -sf --fail-early $U $U"),
    ("http:503", "curl -sf $U --next -w '%{http_code}' $U"),
    ("http:503", "curl -s --retry 1 $U"),
    ("http:503,ok", "curl -s --retry 1 -o f $U; cat f"),
    ("http:429", "curl --no-progress-meter -f --retry 2 $U"),
    ("http:500", "curl -sSf --retry 2 --retry-delay 1 -w '%{http_code}' $U"),
    ("http:502", "curl -sf --retry 9 --retry-delay 3 --retry-max-time 2 $U"),
    ("http:404,ok", "curl --no-progress-meter -f --retry 1 --retry-all-errors $U"),
    ("http:404", "curl -s --retry 1 --retry-all-errors $U"),
    ("hang", "curl -sS -m 0.5 -w '%{http_code}' $U || echo 000"),
    ("hang", "curl -sS --speed-time 1 $U"),
    ("hang", "curl --no-progress-meter -m 0.5 --retry 1 $U"),
    ("hang", "timeout 2 curl -s --connect-timeout 1 $U"),
    ("slow:0.2s", "curl -s -m 20 $U"),
    ("slow:20s", "curl -s -m 0.5 $U"),
    ("lost", "curl -sS --retry 2 -d a -w '%{http_code} %{errormsg}' $U"),
    ("lost,ok", "curl -sS --retry 2 --retry-all-errors $U"),
    ("refused", "curl -s --retry 2 -o f -w '%{http_code}' $U; ls f"),
    ("refused", "curl --no-progress-meter --retry 1 --retry-connrefused $U"),
];

const WGET: &[(&str, &str)] = &[
    ("ok", "wget -qO- $U"),
    (
        "ok",
        "wget -q $U/a; wget -q $U/a; wget -q -nc $U/a; wget -qP b $U; cat a a.1 b/index.html; ls a.2",
    ),
    ("ok", "wget -qS --spider $U/a; ls a"),
    ("ok", "wget -q -O absent/file $U"),
    ("ok", "wget -T soon $U 2>/dev/null"),
    ("ok", "wget -q 2>/dev/null"),
    ("http:302", "wget -qO- --no-http-keep-alive $U/a"),
    ("http:401", "wget -nv $U"),
    ("http:404", "wget -q --spider $U"),
    ("http:503", "echo old > f; wget -q -O f $U; echo $?; wc -c f"),
    ("http:503", "wget -qO- --content-on-error $U"),
    ("http:503", "wget -q -t 2 --retry-on-http-error=429,503 $U"),
    ("http:504,ok", "wget -qO- $U"),
    ("hang", "wget -nv -T 0.5 --tries=2 $U"),
    ("lost,lost,ok", "wget -qO- --waitretry=1 $U"),
    ("refused", "wget -nv $U"),
    ("refused", "wget -nv -t 2 --retry-connrefused $U"),
];

#[test]
fn the_fake_curl_behaves_as_the_real_one() {
    compare("curl", CURL);
}

#[test]
fn the_fake_wget_behaves_as_the_real_one() {
    compare("wget", WGET);
}

fn compare(tool: &str, cases: &[(&'static str, &str)]) {
    let milliseconds = Regex::new(r"\d+ (ms|milliseconds)").unwrap();
    let plain = |text: &str| {
        let text = REWORDINGS
            .iter()
            .fold(text.replace('\r', ""), |text, (from, to)| text.replace(from, to));
        milliseconds.replace_all(text.trim_end(), "N ms").into_owned()
    };
    let differences: Vec<String> = thread::scope(|scope| {
        // Most of a case's time is the real tool's waiting, so several run at once.
        let workers: Vec<_> = (0..8)
            .map(|first| {
                let own = cases.iter().skip(first).step_by(8);
                scope.spawn(|| {
                    own.filter_map(|(faults, script)| difference(tool, faults, script, &plain))
                        .collect::<Vec<_>>()
                })
            })
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

fn difference(
    tool: &str,
    faults: &'static str,
    case: &str,
    plain: &dyn Fn(&str) -> String,
) -> Option<String> {
    let server = Server::start(faults);
    let script = format!(
        "U={}\nset +e\n{{ {case}; }} >stdout 2>stderr\necho \"status $?\"\ncat stdout; echo; echo stderr:; cat stderr",
        server.url
    );

    let folder = tempfile::tempdir().unwrap();
    let started = Instant::now();
    let real = Command::new("bash")
        .args(["-c", &script])
        .current_dir(&folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", folder.path())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let real_time = started.elapsed().as_secs_f64();
    let real =
        (plain(&String::from_utf8_lossy(&real.stdout)), server.attempts.load(Ordering::SeqCst));

    let (fail, reply) = (format!("{tool}={faults}"), format!("{tool}={REPLY}"));
    let step = Repo::with_script(&script).step(&["--fail", &fail, "--reply", &reply]);
    let calls = step["calls"].as_array().unwrap();
    let attempts = calls.iter().flat_map(|call| call["faults"].as_array().unwrap());
    let fake =
        (plain(&log(&step).join("\n")), attempts.filter(|fault| *fault != "refused").count());
    let virtual_time: f64 = calls.iter().map(|call| call["took_s"].as_f64().unwrap()).sum();

    // A busy machine can make the real tool slower, but never faster.
    (real != fake || virtual_time > real_time + 0.05).then(|| {
        format!("{faults}: {case}\n real, in {real_time:.1}s: {real:?}\n fake, in {virtual_time:.1}s: {fake:?}")
    })
}

/// Acts out one fault for each request.
struct Server {
    url: String,
    attempts: Arc<AtomicUsize>,
    /// The near end of a connection: a port that is ours and on which nothing listens.
    _closed_port: TcpStream,
}

impl Server {
    fn start(faults: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let closed_port = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let address =
            if faults == "refused" { closed_port.local_addr() } else { listener.local_addr() };
        let attempts = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&attempts);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let counter = Arc::clone(&counter);
                thread::spawn(move || serve(&stream, faults, &counter));
            }
        });
        Self { url: format!("http://{}", address.unwrap()), attempts, _closed_port: closed_port }
    }
}

/// Answers the requests of one connection, until either side ends it.
fn serve(mut stream: &TcpStream, faults: &str, attempts: &AtomicUsize) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let (method, target) = head.first()?.rsplit_once(' ')?.0.split_once(' ')?;
        let header =
            |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let mut body =
            vec![0; header("Content-Length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let fault = match target.ends_with("?moved") {
            true => "ok",
            false => faults.split(',').take(attempts.fetch_add(1, Ordering::SeqCst) + 1).last()?,
        };
        let broken_json = header("Content-Type") == Some("application/json")
            && serde_json::from_slice::<serde_json::Value>(&body).is_err();
        let status = match fault.split_once(':').unwrap_or((fault, "")) {
            ("hang", _) => return reader.read(&mut [0]).ok().map(drop),
            ("lost", _) => return None,
            ("http", status) => status.parse().unwrap(),
            ("slow", delay) => {
                thread::sleep(Duration::from_secs_f64(
                    delay.trim_end_matches('s').parse().unwrap(),
                ));
                200
            }
            _ if broken_json => 400,
            _ => 200,
        };
        let location = format!("http://{}{target}?moved", header("Host")?);
        stream.write_all(response(method, status, &location).as_bytes()).ok()?;
    }
}

fn response(method: &str, status: u16, location: &str) -> String {
    let reason = http::StatusCode::from_u16(status).unwrap().canonical_reason().unwrap();
    let (media_type, body) = match (status, method) {
        (204 | 302, _) => ("text/plain", String::new()),
        (..400, _) => ("text/plain", REPLY.into()),
        (_, "GET" | "HEAD") => {
            ("text/html", format!("<html><body><h1>{status} {reason}</h1></body></html>\n"))
        }
        _ => ("application/json", format!(r#"{{"message":"{reason}","status":"{status}"}}"#)),
    };
    let location = if status == 302 { format!("Location: {location}\r\n") } else { String::new() };
    let (length, sent) = (body.len(), if method == "HEAD" { "" } else { &body });
    format!(
        "HTTP/1.1 {status} {reason}\r\nContent-Type: {media_type}\r\nContent-Length: {length}\r\n{location}\r\n{sent}"
    )
}
