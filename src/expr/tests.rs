use serde_json::{Value as Json, json};

use super::*;

/// The contexts of a job that has failed, with a note of each missing path.
pub struct Contexts {
    all: Value,
    missed: Vec<(String, Usage)>,
}

impl Contexts {
    fn new(all: &Json) -> Self {
        Self { all: all.into(), missed: Vec::new() }
    }

    pub fn sample() -> Self {
        Self::new(
            &json!({"a": {"list": [{"n": 1}, {"n": "two"}, {}], "none": null, "key": "list"}}),
        )
    }
}

impl Scope for Contexts {
    fn context(&mut self, name: &str) -> Value {
        self.all.get(name).cloned().unwrap_or_default()
    }

    fn status(&mut self, function: StatusFunction) -> bool {
        matches!(function, StatusFunction::Failure | StatusFunction::Always)
    }

    fn hash_files(&mut self, patterns: &[String]) -> Result<String, ExprError> {
        Ok(patterns.join("+"))
    }

    fn missing(&mut self, path: &[String], usage: Usage) -> Value {
        self.missed.push((path.join("."), usage));
        if usage == Usage::Json { "[]".into() } else { Value::Null }
    }
}

fn render(text: &str) -> Result<String, ExprError> {
    Template::parse(text)?.render(&mut Contexts::sample())
}

#[test]
fn values_are_coerced_as_on_github() {
    for (source, expected) in [
        ("'true' == true", "false"),
        ("a.unset == 0", "true"),
        ("'10' < '9'", "true"),
        ("'inf' > 1", "false"),
        ("'Straße' == 'STRAßE'", "true"),
        ("a.list == a.list", "true"),
        ("fromJSON('[]') == fromJSON('[]')", "false"),
        ("'' || 0 || 'last'", "last"),
        ("1e15", "1E+15"),
        ("123456789012345", "123456789012345"),
        ("0.0001", "0.0001"),
        ("0.00001", "1E-05"),
        ("0.30000000000000004", "0.3"),
        ("0xffffffff", "-1"),
        ("join(A.LIST.*.n, '+')", "1+two"),
        ("a[a.key][1.9].n", "two"),
        ("hashFiles('x', 1)", "x+1"),
        ("format('{1}', fromJSON(''), 'lazy')", "lazy"),
        ("fromJSON('{k: [''v'',], /* why */}').k[0]", "v"),
        ("fromJSON('[7] and more')[0]", "7"),
    ] {
        assert_eq!(render(&format!("${{{{ {source} }}}}")).unwrap(), expected, "{source}");
    }
}

#[test]
fn a_template_pastes_values_without_reading_them_again() {
    assert_eq!(render("{0} ${{ '${{ a }}' }} it's ${{ a }}").unwrap(), "{0} ${{ a }} it's Object");
    assert_eq!(render("${{ a }}").unwrap_err().message, "A mapping was not expected");
    let template = Template::parse("é ${{ 1 }}").unwrap();
    assert!(matches!(&template.parts()[1], Part::Expr { range, .. } if *range == (3..11)));
}

#[test]
fn a_syntax_error_says_where_and_why() {
    for (text, offset, why) in [
        ("ab ${{ a", 3, "never closed"),
        ("${{ }}", 0, "no expression"),
        ("${{ a == \"x\" }}", 9, "single quotes"),
        ("x ${{ nope(1) }}", 6, "no function `nope`"),
        ("${{ contains(1) }}", 4, "takes 2"),
    ] {
        let error = render(text).unwrap_err();
        assert!(error.message.contains(why) && error.offset == Some(offset), "{text}: {error:?}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let script = "x".repeat(21_000);
    assert!(render(&script).is_ok());
    let bomb = (0..9)
        .fold("'x'".to_owned(), |inner, _| format!("format('{}', {inner})", "{0}".repeat(20)));
    for (text, why) in [
        (format!("{script}${{{{ 1 }}}}"), "21000 characters"),
        (format!("${{{{ {} }}}}", "(".repeat(20_000)), "50 levels"),
        (format!("${{{{ a{} }}}}", ".b".repeat(10_000)), "50 levels"),
        (format!("${{{{ fromJSON('{}') }}}}", "[".repeat(20_000)), "64 deep"),
        (format!("${{{{ {bomb} }}}}"), "more memory"),
    ] {
        assert!(render(&text).unwrap_err().message.contains(why), "{why}");
    }
}

#[test]
fn a_condition_needs_success_unless_it_names_a_status() {
    for (text, expected) in [
        ("", false),
        ("true", false),
        ("${{ failure() && a.key }}", true),
        ("!cancelled() && false", false),
        ("${{ always() && false }}\n", true),
    ] {
        let condition = Condition::parse(text).unwrap();
        assert_eq!(condition.evaluate(&mut Contexts::sample()).unwrap(), expected, "{text}");
    }
}

#[test]
fn the_scope_hears_of_missing_paths_and_their_use() {
    let mut scope = Contexts::sample();
    let source = "a.none.x || a.x[a.key] || fromJSON(b.y) && a.z";
    Expr::parse(source).unwrap().evaluate(&mut scope).unwrap();
    let expected = [("a.x.list", Usage::Fallback), ("b.y", Usage::Json), ("a.z", Usage::Plain)];
    assert_eq!(scope.missed, expected.map(|(path, usage)| (path.to_owned(), usage)));
}

#[test]
fn paths_and_names_are_known_without_evaluating() {
    let expr = Expr::parse("Steps.a.outputs[env.KEY] || hashFiles(needs.*.result)").unwrap();
    let paths: Vec<String> = expr.paths().iter().map(|path| path.join(".")).collect();
    assert_eq!(paths, ["steps.a.outputs.*", "env.KEY", "needs.*.result"]);

    let allowed = Allowed { contexts: &["steps", "env", "needs"], functions: &["hashfiles"] };
    assert_eq!(expr.validate(&allowed), Ok(()));
    assert!(expr.validate(&Allowed { functions: &[], ..allowed }).is_err());
    assert!(expr.validate(&Allowed { contexts: &["steps"], ..allowed }).is_err());
}

#[test]
fn random_source_never_panics_and_what_parses_survives_a_round_trip() {
    let pieces: Vec<&str> =
        "a a a .list .key .* [0] [ ] ( ( ) ) ! ! && || == != < >= , ' 'é''' '{0}' 1 -.5 0x1f \
        null true format( join( toJSON( fromJSON( case( contains( }} ${{ 😀"
            .split_whitespace()
            .collect();
    let mut state = 0x5eed_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut parsed = 0;
    for _ in 0..50_000 {
        let source: String = (0..1 + below(8)).map(|_| pieces[below(pieces.len())]).collect();
        let _ = render(&source);
        let Ok(expr) = Expr::parse(&source) else { continue };
        parsed += 1;
        assert_eq!(Expr::parse(&expr.to_string()).as_ref(), Ok(&expr), "{source}");
        if let Ok(value) = expr.evaluate(&mut Contexts::sample()) {
            assert_eq!(Value::from_json_text(&value.to_json_text()), Ok(value), "{source}");
        }
    }
    assert!(parsed > 1000, "only {parsed} parsed");
}

#[test]
#[ignore = "needs the test data of actions/languageservices under STEPDRILL_SHARED"]
fn shared_conformance_cases_pass() {
    let shared = std::env::var("STEPDRILL_SHARED").expect("STEPDRILL_SHARED is not set");
    let mut count = 0;
    let mut wrong = Vec::new();
    for file in std::fs::read_dir(format!("{shared}/conformance/expressions")).unwrap() {
        let groups: Json =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        for case in groups.as_object().unwrap().values().flat_map(|cases| cases.as_array().unwrap())
        {
            count += 1;
            let expected = match case["err"]["kind"].as_str() {
                Some("evaluation") => Err("evaluation"),
                Some(_) => Err("syntax"),
                None => Ok(Value::from(&case["result"]["value"])),
            };
            let actual = conformance_outcome(case);
            if actual != expected {
                wrong.push(format!("{}: {actual:?}, not {expected:?}", case["expr"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(count, 1020);
}

fn conformance_outcome(case: &Json) -> Result<Value, &'static str> {
    let contexts = case["contexts"].as_object().into_iter().flatten();
    let names: Vec<&str> = contexts.map(|(name, _)| name.as_str()).collect();
    let expr = Expr::parse(case["expr"].as_str().unwrap()).or(Err("syntax"))?;
    expr.validate(&Allowed { contexts: &names, functions: &[] }).or(Err("syntax"))?;
    // The cases assume the memory limit of GitHub's bare evaluator, not that of a workflow.
    expr.evaluate_within(&mut Contexts::new(&case["contexts"]), 1 << 20).or(Err("evaluation"))
}
