//! Makes a loop fail when it has used its attempts.

use super::edit::{Edit, Patch, indent_at};
use super::next_attempt::is_directly_in;
use crate::shell::{Command, Frame, Loop, LoopKind};
use crate::sweep::Script;

struct Exhausted<'s> {
    script: &'s Script,
    repeated: &'s Loop,
    /// The message, and the way out.
    giving_up: [String; 2],
}

/// `call` is a name such as `git push`, with nothing in it that a shell would expand.
pub fn patches(script: &Script, repeated: &Loop, call: &str) -> Vec<Patch> {
    let Some(first) = script.hints.commands_in(&repeated.body).first() else { return Vec::new() };
    let message = match script.text.contains("::error") {
        true => format!("echo \"::error::Gave up on {call}\""),
        false => format!("echo \"Gave up on {call}\" >&2"),
    };
    let leave = if first.function().is_some() { "return 1" } else { "exit 1" };
    let it = Exhausted { script, repeated, giving_up: [message, leave.into()] };
    if first.is_nested() || !script.starts_line(repeated.span.bytes.start) {
        return Vec::new();
    }
    let patches = [it.after_the_loop(), it.in_the_last_pass(), it.at_the_limit(), it.with_a_flag()];
    patches.into_iter().flatten().collect()
}

impl Exhausted<'_> {
    fn own(&self, jump: &str) -> Vec<&Command> {
        let hints = &self.script.hints;
        let is_own = |it: &&Command| {
            it.runs_any(&[jump])
                && (!it.arguments().is_empty()
                    || hints
                        .loops_around(it)
                        .next()
                        .is_some_and(|it| it.index == self.repeated.index))
        };
        hints.commands_in(&self.repeated.body).iter().filter(is_own).collect()
    }

    fn give_up_if(&self, test: &str) -> String {
        let (text, span) = (&self.script.text, &self.repeated.span.bytes);
        let first = self.script.command(self.repeated.body.start).span.bytes.start;
        let deeper = indent_at(text, first).strip_prefix(indent_at(text, span.start));
        let step = deeper.filter(|it| !it.is_empty()).unwrap_or("  ");
        let (open, close) = if text.contains("if [[ ") { ("[[", "]]") } else { ("[", "]") };
        let [message, leave] = &self.giving_up;
        format!("if {open} {test} {close}; then\n{step}{message}\n{step}{leave}\nfi")
    }

    /// Where success leaves by `exit` or `return`, only exhaustion gets past the loop.
    fn after_the_loop(&self) -> Option<Patch> {
        let mut body = self.script.hints.commands_in(&self.repeated.body).iter();
        let succeeds = |it: &Command| {
            it.runs_any(&["exit", "return"]) && it.arguments().iter().all(|word| word.is("0"))
        };
        (self.own("break").is_empty() && body.any(succeeds)).then_some(())?;
        Some(vec![self.script.put_below(&self.repeated.span.bytes, &self.giving_up.join("\n"))?])
    }

    /// A test of the loop's variable, before the pause that ends each pass.
    fn in_the_last_pass(&self) -> Option<Patch> {
        let variable = self.repeated.variable.as_ref().filter(|it| *it != "_")?;
        let body = self.script.hints.commands_in(&self.repeated.body);
        let pause =
            body.iter().rfind(|it| !matches!(it.frames.first(), Some(Frame::Substitution(_))))?;
        let fits = pause.runs_any(&["sleep"])
            && is_directly_in(pause, self.repeated)
            && self.script.starts_line(pause.span.bytes.start)
            && self.own("continue").is_empty();
        let test = format!("\"${variable}\" -eq {}", self.last_number().filter(|_| fits)?);
        Some(vec![self.script.put_before(pause.span.bytes.start, &self.give_up_if(&test))])
    }

    /// The end of `1 2 3`, `{1..3}` or `$(seq 1 "$N")`.
    fn last_number(&self) -> Option<String> {
        let items = &self.repeated.items;
        let last = items.last().filter(|_| self.repeated.kind == LoopKind::For)?;
        if let [seq] = self.script.hints.commands_in(&last.commands) {
            let ([end] | [_, end]) = seq.arguments() else { return None };
            let is_bare = !end.variables.is_empty() && !end.text.contains('"');
            let text = if is_bare { format!("\"{}\"", end.text) } else { end.text.clone() };
            return seq.runs_any(&["seq"]).then_some(text);
        }
        let range =
            last.text.strip_prefix('{').and_then(|it| it.strip_suffix('}')?.split_once(".."));
        let end = range.map_or(last.text.as_str(), |(_, end)| end);
        let is_once = items.iter().filter(|it| it.text == last.text).count() == 1;
        (is_once && end.parse::<u32>().is_ok()).then(|| end.into())
    }

    /// In `until cmd; do …`, the one `break` is where the loop gives up.
    fn at_the_limit(&self) -> Option<Patch> {
        let condition = self.script.hints.commands_in(&self.repeated.condition);
        let [jump] = self.own("break")[..] else { return None };
        let (bytes, [message, leave]) = (jump.span.bytes.clone(), &self.giving_up);
        condition.iter().any(Command::is_work).then(|| match self.stands_alone(jump) {
            true => vec![self.script.put_before(bytes.start, message), Edit::replace(bytes, leave)],
            false => vec![Edit::replace(bytes, format!("{{ {message}; {leave}; }}"))],
        })
    }

    fn with_a_flag(&self) -> Option<Patch> {
        let (script, span, jumps) = (self.script, &self.repeated.span.bytes, self.own("break"));
        jumps.first()?;
        let flag = script.fresh_name("succeeded");
        let raise = |jump: &Command| match self.stands_alone(jump) {
            true => script.put_before(jump.span.bytes.start, &format!("{flag}=true")),
            false => {
                let both = format!("{{ {flag}=true; {}; }}", script.source(jump));
                Edit::replace(jump.span.bytes.clone(), both)
            }
        };
        let mut patch: Patch = jumps.into_iter().map(raise).collect();
        patch.push(script.put_before(span.start, &format!("{flag}=false")));
        patch.push(script.put_below(span, &self.give_up_if(&format!("\"${flag}\" != true")))?);
        Some(patch)
    }

    fn stands_alone(&self, command: &Command) -> bool {
        !matches!(command.frames.first(), Some(Frame::AndOr { .. }))
    }
}
