//! gh's `--jq`, on jaq.

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars};
use jaq_json::Val;
use serde_json::{Map, Value};

use super::fuel::{Metered, Tank, unless_dry};
use crate::fakes::Surroundings;

/// What gh's jq has and jaq lacks or does otherwise. `env` and `now` must not come from the host.
/// `range` is made to take a step for each number.
const PRELUDE: &str = r#"
def env: $ENV;
def now: $__now;
def __range(from; to; by): range(from; to; by);
def range(from; to; by): __range(from; to; by) as $number | $number;
def range(from; to): range(from; to; 1);
def range(to): range(0; to);
def IN(values): . as $wanted | any(values; . == $wanted);
def IN(source; values): any(source; IN(values));
def INDEX(source; key): reduce source as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def __cells: map(if . == null then "" else . end);
def join($glue): reduce (__cells[] | tostring) as $cell (null; if . == null then $cell else . + $glue + $cell end) // "";
def __swap($from; $to): if . == "" then . else . / $from | join($to) end;
def @tsv: __cells | map(tostring | __swap("\\"; "\\\\") | __swap("\t"; "\\t") | __swap("\n"; "\\n") | __swap("\r"; "\\r")) | join("\t");
def @csv: map(if type == "string" then "\"" + __swap("\""; "\"\"") + "\"" end) | join(",");
"#;

/// What `filter` prints for each of `pages` in turn, and the error that stopped it, if any.
/// `None` if it did not come to an end.
pub fn apply(
    filter: &str,
    pages: &[Value],
    around: &mut dyn Surroundings,
) -> Option<(String, Option<String>)> {
    let mut printed = String::new();
    let error = unless_dry(|| run(filter, pages, around, &mut printed))?.err();
    Some((printed, error))
}

fn run(
    filter: &str,
    pages: &[Value],
    around: &mut dyn Surroundings,
    printed: &mut String,
) -> Result<(), String> {
    let code = format!("{PRELUDE}{}", if filter.trim().is_empty() { "." } else { filter });
    let arena = Arena::default();
    let modules = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()))
        .load(&arena, File { code: code.as_str(), path: () })
        .map_err(|_| format!("failed to parse jq expression\n    {filter}"))?;
    let compiled = Compiler::default()
        .with_funs(jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()))
        .with_global_vars(["$ENV", "$__now"])
        .compile(modules)
        .map_err(|_| format!("function or variable not defined in jq expression\n    {filter}"))?;
    let globals = [to_val(&named_variables(filter, around))?, to_val(&around.unix_time().into())?];
    let tank = Tank::new(&compiled.lut);
    for page in pages {
        let context = Ctx::<Metered>::new(&tank, Vars::new(globals.clone()));
        for result in compiled.id.run((context, to_val(page)?)) {
            match result.map_err(jaq_core::Exn::get_err) {
                Ok(value) => *printed += &(shown(&value) + "\n"),
                Err(Ok(error)) => return Err(error.to_string()),
                Err(Err(_halt)) => break,
            }
        }
    }
    Ok(())
}

/// The environment variables whose names occur in the filter.
fn named_variables(filter: &str, around: &mut dyn Surroundings) -> Value {
    let mut variables = Map::new();
    if filter.contains("env") || filter.contains("$ENV") {
        for name in filter.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            variables.extend(around.env(name).map(|value| (name.to_owned(), value.into())));
        }
    }
    variables.into()
}

fn to_val(value: &Value) -> Result<Val, String> {
    jaq_json::read::parse_single(value.to_string().as_bytes()).map_err(|error| error.to_string())
}

/// Strings are bare, null is an empty line, and keys are sorted.
fn shown(value: &Val) -> String {
    let text = value.to_string();
    match serde_json::from_str(&text) {
        Ok(Value::Null) => String::new(),
        Ok(Value::String(bare)) => bare,
        Ok(Value::Number(number)) if number.is_f64() => match number.as_f64().unwrap_or_default() {
            whole if whole.fract() == 0.0 => format!("{whole:.0}"),
            fraction => format!("{fraction:.2}"),
        },
        Ok(mut other) => {
            other.sort_all_objects();
            other.to_string()
        }
        Err(_) => text,
    }
}
