//! The grammar that `GITHUB_OUTPUT`, `GITHUB_ENV` and `GITHUB_STATE` share.

/// The pairs up to the first bad line, and the runner's complaint about that line.
pub fn parse(text: &str) -> (Vec<(&str, &str)>, Option<String>) {
    let mut pairs = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        rest = after;
        match (line.split_once('='), line.split_once("<<")) {
            _ if line.is_empty() => {}
            (Some((name, value)), _) if !name.contains("<<") => pairs.push((name, value)),
            (_, Some((name, delimiter))) if name.is_empty() || delimiter.is_empty() => {
                let why = "Name must not be null or empty and delimiter must not be null or empty";
                return (pairs, Some(format!("Invalid format '{line}'. {why}")));
            }
            (_, Some((name, delimiter))) => match split_heredoc(rest, delimiter) {
                Ok((value, after)) => {
                    pairs.push((name, value));
                    rest = after;
                }
                Err(complaint) => return (pairs, Some(complaint)),
            },
            _ => return (pairs, Some(format!("Invalid format '{line}'"))),
        }
    }
    (pairs, None)
}

/// The value, and what follows its delimiter.
fn split_heredoc<'a>(text: &'a str, delimiter: &str) -> Result<(&'a str, &'a str), String> {
    let mut start = 0_usize;
    for line in text.split_inclusive('\n') {
        if line.strip_suffix('\n').unwrap_or(line) == delimiter {
            return Ok((&text[..start.saturating_sub(1)], &text[start + line.len()..]));
        }
        if !line.ends_with('\n') {
            return Err("Invalid value. EOF marker missing new line.".into());
        }
        start += line.len();
    }
    Err(format!("Invalid value. Matching delimiter not found '{delimiter}'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_trimmed_or_unquoted() {
        let (pairs, complaint) = parse("a= 1 \r\n\n=x\nb=\"c<<d\"");
        assert_eq!(pairs, [("a", " 1 \r"), ("", "x"), ("b", "\"c<<d\"")]);
        assert_eq!(complaint, None);
    }

    #[test]
    fn a_heredoc_ends_at_its_exact_delimiter() {
        let (pairs, complaint) = parse("a<<E=F\n1\n E=F\n\nE=F\nb<<'X'\n'X'");
        assert_eq!(pairs, [("a", "1\n E=F\n"), ("b", "")]);
        assert_eq!(complaint, None);
    }

    #[test]
    fn any_value_survives_a_heredoc_whatever_follows_it() {
        let pieces = ["a", "=", "<<", "\n", "\r", " ", "é", "EOF ", " EOF"];
        crate::random::cases(1000, |random| {
            let (value, rest) = (random.text(&pieces, 8), random.text(&pieces, 8));
            let text = format!("name<<EOF\n{value}\nEOF\n{rest}");
            assert_eq!(parse(&text).0[0], ("name", &*value));
        });
    }

    #[test]
    fn pairs_before_a_bad_line_stay() {
        for (bad, start) in [
            ("two\nc=3\n", "Invalid format 'two'"),
            ("  \n", "Invalid format '  '"),
            ("b<<\n", "Invalid format 'b<<'. Name must"),
            ("b<<EOF\nx\n", "Invalid value. Matching delimiter not found 'EOF'"),
            ("b<<EOF\nxEOF", "Invalid value. EOF marker missing new line."),
        ] {
            let text = format!("a=1\n{bad}");
            let (pairs, complaint) = parse(&text);
            assert_eq!(pairs, [("a", "1")]);
            assert!(complaint.unwrap().starts_with(start), "{bad}");
        }
    }
}
