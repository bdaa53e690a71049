use crate::fakes::mock::{Mock, words};
use crate::fakes::{PLACEHOLDER, is_placeholder, reads_stdin, request};

#[test]
fn waits_add_up_as_the_real_tools_count_them() {
    for (line, faults, seconds, status) in [
        ("curl --max-time 420 x.test", "hang", 420, 28),
        ("curl -m 10 --retry 3 x.test", "hang", 4 * 10 + 1 + 2 + 4, 28),
        ("curl --retry 12 x.test", "dns", 1023 + 600 + 600, 6),
        ("curl -f --retry 5 --retry-delay 7 x.test", "http:503,http:429,ok", 14, 0),
        ("curl -m 10 --retry 9 --retry-max-time 20 x.test", "hang", 10 + 1 + 10, 28),
        ("curl --retry 3 x.test", "7", 0, 7),
        ("curl -m 300 x.test", "slow:210s", 210, 0),
        ("curl -m 200 x.test", "slow:210s", 200, 28),
        ("curl --speed-limit 100 -m 99 x.test", "hang", 30, 28),
        ("wget x.test", "hang", 20 * 900 + 45 + 10 * 10, 4),
        ("wget -T 1m -t 3 --waitretry=1 x.test", "hang", 180 + 2, 4),
        ("wget x.test", "http:503", 0, 8),
        ("wget x.test", "dns", 0, 4),
        ("wget x.test", "5", 0, 5),
    ] {
        let played = Mock::failing(faults).play(line);
        assert_eq!(
            (played.took.as_secs(), played.status, played.hung),
            (seconds, status, false),
            "{line}"
        );
    }
}

#[test]
fn a_call_without_a_limit_on_the_answer_never_ends() {
    for (line, faults) in [
        ("curl --connect-timeout 5 --retry 3 x.test", "hang"),
        ("curl -m 0 x.test", "hang"),
        ("curl -m 1e300 x.test", "hang"),
        ("curl --retry 999999999 x.test", "28"),
        ("wget -T 0 x.test", "hang"),
        ("wget -t inf x.test", "lost"),
    ] {
        assert!(Mock::failing(faults).play(line).hung, "{line}");
    }
}

#[test]
fn a_status_fails_at_once_with_curls_message() {
    for (fault, code, message) in [
        ("dns", "000", "(6) Could not resolve host: x.test"),
        ("7", "000", "(7) Failed to connect to x.test port 443"),
        ("28", "000", "(28) Operation timed out"),
        ("60", "000", "(60) SSL certificate problem"),
        ("18", "200", "(18) transfer closed"),
        ("22", "500", "(22) The requested URL returned error: 500"),
    ] {
        let played =
            Mock::failing(fault).play("curl -sS -m 9 -w %{http_code} https://u:p@x.test/a");
        assert_eq!((played.stdout.as_str(), played.took.as_secs()), (code, 0));
        assert!(played.stderr.starts_with(&format!("curl: {message}")), "{}", played.stderr);
    }
}

#[test]
fn write_out_reports_virtual_time() {
    let played = Mock::failing("slow:2.5s").play("curl -so /dev/null -w %{time_total} x.test");
    assert_eq!(played.stdout, "2.500000");
}

#[test]
fn a_download_without_a_reply_suits_its_use() {
    assert_eq!(Mock::default().play("curl -s https://x.test/v1/things").stdout, "{}");
    assert_eq!(Mock::default().play("wget -qO- https://x.test/install.sh").stdout, PLACEHOLDER);
    let mut mock = Mock::default();
    for (line, file, content) in [
        ("curl -LO https://x.test/bin/tool?v=1", "tool", PLACEHOLDER),
        ("curl -o out https://api.x.test/things", "out", "{}"),
        ("wget -P lib https://x.test/a.json", "lib/a.json", "{}"),
        ("curl -o a.zip https://api.x.test/a.zip", "a.zip", PLACEHOLDER),
    ] {
        mock.play(line);
        assert_eq!(mock.file(file), Some(content), "{line}");
        assert!(is_placeholder(content.as_bytes()));
    }
    assert!(!is_placeholder(b"") && !is_placeholder(b"{}\n"));
}

#[test]
fn standard_input_is_read_only_when_the_call_names_it() {
    for line in [
        "curl -sd@- x",
        "curl -K -",
        "curl -T - x",
        "curl -F f=@- x",
        "gh api x --input -",
        "gh pr comment -F -",
        "tar xz",
        "gunzip",
        "sha256sum -c",
        "kubectl apply -f -",
        "ssh host ls",
    ] {
        assert!(reads_stdin(&words(line)), "{line}");
    }
    for line in [
        "curl -o - x",
        "curl --data-raw @- x",
        "wget -O - x",
        "tar czf - .",
        "tar xf a",
        "gzip",
        "git checkout -",
        "ssh -n host ls",
    ] {
        assert!(!reads_stdin(&words(line)), "{line}");
    }
}

#[test]
fn a_recorded_call_shows_its_request() {
    let sent =
        request(&words("sudo curl -sH 'X-A: 1' --json @- x.test y.test"), Some("{\"a\": \"\"\"}"))
            .unwrap();
    assert_eq!((sent.method.as_str(), sent.urls.len(), sent.header("x-a")), ("POST", 2, Some("1")));
    assert!(sent.has_broken_json());
    let sent = request(&words("gh api repos/a/b/issues -f title=1 -F n=2"), None).unwrap();
    assert_eq!(sent.body.unwrap(), br#"{"title":"1","n":2}"#);
    assert_eq!(request(&words("git push"), None), None);
}

#[test]
fn odd_arguments_never_panic() {
    let odd = [
        "", "-", "--", "-é", "--é=", "@", "[", "é[é", "-w", "%{", "%header{", "-K", "-o", "--jq",
        ".[", "api", "-xf", "-c",
    ];
    for tool in [
        "curl",
        "wget",
        "gh",
        "tar",
        "unzip",
        "gunzip",
        "sha256sum",
        "git",
        "df",
        "python3",
        "sudo",
    ] {
        for (first, second) in odd.iter().flat_map(|first| odd.map(|second| (first, second))) {
            let line = shlex::try_join([tool, first, second, "x.test"]).unwrap();
            assert!(!Mock::default().play(&line).hung, "{line}");
        }
    }
}
