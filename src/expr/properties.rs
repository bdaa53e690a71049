//! Laws that hold for every expression, tried on seeded ones.

use super::tests::Contexts;
use super::{Condition, Expr, Template, Value};
use crate::random::{Random, cases};

const LEAVES: &str = "null true false 0 -0 1 2.5 1e21 1e-7 0xff NaN Infinity -Infinity '' '1' 'a' 'A' \
    'it''s' 'é' '}}' '{0}' '[1]' a a.key a.none a.unset a.list a.list[0].n a.list.*.n a['key'] always()";
const PIECES: &[&str] =
    &["(", ")", "[", "]", ".", "*", ",", "!", "==", "&&", "${{", "}}", "{", "''", "0x", "e", "a"];

fn source(random: &mut Random, depth: usize) -> String {
    let forms = [
        "!_",
        "(_)",
        "_ == _",
        "_ != _",
        "_ < _",
        "_ >= _",
        "_ && _",
        "_ || _",
        "(_)[_]",
        "(_).*",
        "(_).n",
        "contains(_, _)",
        "endsWith(_, _)",
        "format('{0}{{{1}', _, _)",
        "format(_, _)",
        "join(_, _)",
        "toJSON(_)",
        "fromJSON(_)",
        "case(!(_), _, _)",
    ];
    if depth == 0 || random.below(4) == 0 {
        return random.pick(&LEAVES.split_whitespace().collect::<Vec<_>>()).into();
    }
    let form = random.pick(&forms).chars();
    form.map(|c| if c == '_' { source(random, depth - 1) } else { c.into() }).collect()
}

/// As JSON, in which a NaN equals itself. `None` for an error.
fn value(source: &str) -> Option<String> {
    let expr = Expr::parse(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    expr.evaluate(&mut Contexts::sample()).ok().map(|value| value.to_json_text())
}

#[test]
fn an_expression_is_written_back_with_the_same_meaning() {
    cases(1000, |random| {
        let source = source(random, 4);
        let written = Expr::parse(&source).unwrap().to_string();
        assert_eq!(value(&written), value(&source), "{source} as {written}");
        assert_eq!(Expr::parse(&written).unwrap().to_string(), written);
    });
}

#[test]
fn the_laws_of_logic_and_order_hold() {
    cases(300, |random| {
        let [a, b] = [(); 2].map(|()| format!("({})", source(random, 2)));
        for (left, right) in [
            (format!("{a} == {b}"), format!("{b} == {a}")),
            (format!("{a} != {b}"), format!("!({a} == {b})")),
            (format!("{a} < {b}"), format!("{b} > {a}")),
            (format!("{a} <= {b}"), format!("{a} < {b} || {a} == {b}")),
            (format!("!({a} && {b})"), format!("!{a} || !{b}")),
            (format!("{a} || {b}"), format!("case(!{a}, {b}, {a})")),
        ] {
            assert_eq!(value(&left), value(&right), "{left} against {right}");
        }
    });
}

#[test]
fn json_survives_a_round_trip() {
    cases(500, |random| {
        let Some(json) = value(&source(random, 3)) else { return };
        assert_eq!(Value::from_json_text(&json).unwrap().to_json_text(), json);
    });
}

#[test]
fn damaged_text_is_evaluated_or_refused_at_a_place_in_it() {
    cases(2000, |random| {
        let whole = format!("é ${{{{ {} }}}} {{", source(random, 3));
        let text = random.mutated(&whole, PIECES);
        let scope = &mut Contexts::sample();
        let errors = [
            Template::parse(&text).and_then(|it| it.render(scope)).err(),
            Condition::parse(&text).and_then(|it| it.evaluate(scope)).err(),
        ];
        for error in errors.into_iter().flatten() {
            assert!(text.is_char_boundary(error.offset.unwrap_or(0)), "{text}: {error:?}");
        }
    });
}
