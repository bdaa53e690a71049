use crate::fakes::PLACEHOLDER;
use crate::fakes::mock::Mock;

const UNPACKERS: [(&str, u8); 7] = [
    ("tar xzf a.gz", 2),
    ("tar --strip-components 1 -x --file=a.gz", 2),
    ("unzip -qo a.gz -d out", 9),
    ("gunzip a.gz", 1),
    ("xz -dk a.gz", 1),
    ("zstd -d a.gz -o b", 1),
    ("bzcat a.gz", 2),
];

#[test]
fn a_placeholder_unpacks_and_true_data_is_left_to_the_real_tool() {
    for (line, _) in UNPACKERS {
        let played = Mock::default().with_file("a.gz", PLACEHOLDER).play(line);
        assert_eq!((played.status, played.ran_real), (0, false), "{line}");
        assert!(Mock::default().with_file("a.gz", "data").play(line).ran_real, "{line}");
    }
    for line in ["tar czf a.gz src", "zip -r a.zip src", "gzip a", "sha256sum a"] {
        assert!(Mock::default().play(line).ran_real, "{line}");
    }
}

#[test]
fn what_a_failed_download_leaves_does_not_unpack() {
    for download in ["curl -so a.gz x.test", "curl -so a.gz api.x.test", "wget -qO a.gz x.test"] {
        for (line, status) in UNPACKERS {
            let mut mock = Mock::failing("http:503,ok");
            mock.play(download);
            assert_eq!(mock.play(line).status, status, "{download}; {line}");
        }
    }
    assert!(
        Mock::default().with_stdin("").play("tar xz").stderr.contains("unexpected end of file")
    );
    assert!(Mock::default().play("tar xf a.gz").stderr.contains("a.gz: Cannot open"));
}

#[test]
fn named_members_come_out_as_placeholders() {
    let mut mock = Mock::default()
        .with_stdin(PLACEHOLDER)
        .with_file("bin/", "")
        .with_file("b.tgz", PLACEHOLDER);
    mock.play("tar xzfC - bin --strip-components=1 linux/tool");
    mock.play("gunzip b.tgz");
    assert_eq!([mock.file("bin/tool"), mock.file("b.tar")], [Some(PLACEHOLDER); 2]);
    assert_eq!(mock.play("tar xz -C absent").status, 2);
}

#[test]
fn a_placeholder_verifies_unless_the_file_is_bad() {
    let check = |list: &str, content: &str| {
        Mock::default().with_stdin(list).with_file("tool", content).play("sha256sum -c")
    };
    let sum = PLACEHOLDER.trim();
    assert_eq!(check("0a1b  tool\n", PLACEHOLDER).stdout, "tool: OK\n");
    assert_eq!(check(&format!("{sum} *tool"), "").status, 1);
    assert_eq!(check(&format!("{sum}  other"), PLACEHOLDER).status, 1);
    assert!(!check(PLACEHOLDER, "").ran_real);
    assert!(check("0a1b  tool\n", "data").ran_real);
    assert!(check("", PLACEHOLDER).ran_real);
}
