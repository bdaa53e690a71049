//! Seeded command lines: curl's spellings agree, and no arguments break a fake.

use crate::fakes::mock::{Mock, words};
use crate::fakes::{Action, pass_through, profile, reads_stdin, respond, sleep_time};
use crate::random::{Random, cases};

const FAULTS: &[&str] =
    &["ok", "hang", "dns", "http:503", "http:404", "http:302,ok", "slow:20s", "18", "lost,ok"];

/// The letter, the long name, a short form of that, and the value.
const OPTIONS: [(&str, &str, &str, Option<&str>); 11] = [
    ("s", "silent", "sil", None),
    ("S", "show-error", "show-e", None),
    ("f", "fail", "fail", None),
    ("L", "location", "location", None),
    ("i", "include", "incl", None),
    ("m", "max-time", "max-t", Some("7.5")),
    ("o", "output", "output", Some("-f")),
    ("w", "write-out", "write", Some("%{http_code} %{method}")),
    ("X", "request", "request", Some("PUT")),
    ("d", "data", "data", Some("a=b c")),
    ("H", "header", "header", Some("A: b")),
];

fn curl(mock: Mock, arguments: &[String]) -> Vec<Action> {
    respond(&[&["curl".to_owned()], arguments].concat(), &mut { mock })
}

#[test]
fn every_spelling_of_curls_options_does_the_same() {
    cases(300, |random| {
        let (options, faults) = (random.some(&OPTIONS, 6), random.pick(FAULTS));
        let (mut long, mut mixed) = (Vec::<String>::new(), Vec::<String>::new());
        let (mut config, mut can_join) = (String::from("url = x.test\n"), false);
        let url_at = random.below(options.len() + 1);
        for (index, &(letter, name, cut, value)) in options.iter().enumerate() {
            long.extend([format!("--{name}")].into_iter().chain(value.map(String::from)));
            config += &value.map_or(format!("{name}\n"), |it| format!("{name} = \"{it}\"\n"));
            if index == url_at {
                mixed.push("x.test".into());
                can_join = false;
            }
            let is_short = random.below(3) > 0;
            match mixed.last_mut() {
                Some(last) if is_short && can_join => *last += letter,
                _ => mixed.push(if is_short { format!("-{letter}") } else { format!("--{cut}") }),
            }
            match mixed.last_mut().zip(value) {
                Some((last, value)) if is_short && random.below(2) == 0 => *last += value,
                _ => mixed.extend(value.map(String::from)),
            }
            can_join = is_short && value.is_none();
        }
        long.push("x.test".into());
        mixed.extend(
            (url_at == options.len()).then_some("--url x.test").into_iter().flat_map(words),
        );

        let expected = curl(Mock::failing(faults), &long);
        assert_ne!(expected.last(), Some(&Action::Exit(2)), "{long:?}");
        assert_eq!(curl(Mock::failing(faults), &mixed), expected, "{mixed:?}");
        let with_config = Mock::failing(faults).with_file("c", &config);
        assert_eq!(curl(with_config, &words("-K c")), expected, "{config}");
    });
}

#[test]
fn a_silent_server_costs_curl_each_time_limit_and_each_delay() {
    cases(100, |random| {
        let [limit, retries, delay] = [600, 9, 60].map(|end| 1 + random.below(end) as u64);
        let line = format!("curl -m {limit} --retry {retries} --retry-delay {delay} x.test");
        let played = Mock::failing("hang").play(&line);
        let seconds = limit * (retries + 1) + delay * retries;
        assert_eq!((played.status, played.took.as_secs()), (28, seconds), "{line}");
    });
}

fn damaged(random: &mut Random) -> Vec<String> {
    let lines = [
        "curl -fsSL --retry 2 --retry-delay 1 -m 5 -o out -w %{json}%header{a} https://u:p@x.test:80/a?b",
        "curl -d @f --data-urlencode a@f -F a=@f -H @f -K f -T f -D h --next -OJ x.test/[1-2]{a}",
        "curl --speed-time 5 --retry-max-time 9 --json {} -G --max-redirs 1 -L [::1]:8/x",
        "wget -q -t 2 -T 5 --waitretry=2 -O- -P d --post-file=f --header=A:b http://x.test/a.tgz",
        "gh api -X POST repos/{owner}/{repo}/issues -f a[b][]=c -F n=@f --paginate -i -q .[0].a",
        "gh run list --json status,databaseId -L 3 --template {{.a}} -R a/b",
        "gh release download v1 -p *.zip -D d",
        "tar -xzf f -C d --strip-components=1 a/b",
        "unzip -o f -d d",
        "sha256sum -c f",
        "git -C d clone --depth 1 https://x.test/a.git",
        "kubectl rollout status x --timeout=5m",
        "sudo -u root -E A=b apt-get install x",
        "sleep 1.5m 2",
    ];
    let pieces = [" -", " --", "=", "@", "/", ":", "%{", "}", "[", "1e300", "0", ".", " f "];
    let (program, arguments) = random.pick(&lines).split_once(' ').unwrap();
    format!("{program} {}", random.mutated(arguments, &pieces)).split(' ').map(From::from).collect()
}

#[test]
fn any_arguments_get_the_same_answer_twice_and_nothing_follows_an_endless_wait() {
    cases(1500, |random| {
        let (argv, faults) = (damaged(random), random.pick(FAULTS));
        let file = random.mutated("header = \"A: b\"\n-K f\n0123  f\n", &["=", "*"]);
        let answer = || {
            let mock = &mut Mock::failing(faults).with_file("f", &file).with_stdin(&file);
            let facts = (profile(&argv).faults(), reads_stdin(&argv), pass_through(&argv));
            (respond(&argv, mock), facts, sleep_time(&argv))
        };
        let first = answer();
        assert!(!first.0.iter().rev().skip(1).any(|it| *it == Action::WaitForever), "{argv:?}");
        assert_eq!(answer(), first, "{argv:?}");
    });
}
