//! An alert whose own script fails on the day that it is first needed.

use crate::check::finding::Level;
use crate::check::graph::{Alert, Ending, Graph, Source, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::expr::Expr;
use crate::sweep::Run;
use crate::trace::{Call, Scenario};
use crate::workflow::{Text, is_hosted_label};

pub const RULE: Rule = Rule {
    name: "alert-cannot-send",
    summary: "An alert breaks when it is first needed",
    why: "An alert runs so seldom that nobody sees it fail. `gh` needs a token, and a checkout or a named repository: \
          without them it is an error. `permissions` without `issues: write` is a warning, and so is a local action or \
          script with no checkout. `gh` also refuses a label that does not exist, which is a note.",
    fix: "set `GH_TOKEN: ${{ github.token }}` and `GH_REPO: ${{ github.repository }}` in the step's `env`",
    examples: examples!("alert-cannot-send"),
    examine: Examine::Workflow(examine),
};

fn examine<'a>(graph: &Graph<'a>) -> Vec<Draft> {
    let uses_gh = |spot: Spot| {
        spot.script().is_some() && graph.deeds(spot).iter().any(|it| it.program() == "gh")
    };
    let is_drilled = |spot| uses_gh(spot) || opens_issue_as_run(spot);
    let examine = |alert: &Alert<'a>| {
        without_checkout(graph, alert)
            .or_else(|| is_drilled(alert.spot).then(|| drill(graph, alert))?)
    };
    graph.alerts().iter().filter_map(examine).collect()
}

/// An action that opens an issue with the run's own token.
fn opens_issue_as_run(spot: Spot) -> bool {
    let Some(((uses, with), step)) = spot.uses().zip(spot.step) else { return false };
    let mut given = with.entries().iter().chain(step.env.entries());
    let opens = match spot.javascript() {
        Some(script) => {
            uses.name == "actions/github-script" && script.contains("github.rest.issues.create(")
        }
        // Without a token in sight, it may take one from elsewhere.
        None => {
            has_word(&uses.name, "issue")
                && !has_word(&uses.name, "jira linear gitlab")
                && given.clone().any(|(name, _)| has_word(&name.raw, "token"))
        }
    };
    opens
        && given.all(|(name, value)| {
            !has_word(&name.raw, "token") || value.as_text().is_some_and(is_own_token)
        })
}

/// An alert that is a file of the repository, on a fresh runner where nothing has fetched it.
fn without_checkout<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let spot = alert.spot;
    let is_tracked =
        |path: &&String| path.contains('/') && graph.setting.repository.root().join(path).exists();
    let deeds = graph.deeds(spot);
    let path = match spot.uses() {
        Some((uses, _)) => {
            Some(&uses.name).filter(|it| it.starts_with("./") && spot.step.is_some())?
        }
        None => deeds
            .iter()
            .flat_map(|it| it.argv.iter().take(2))
            .filter(|it| !it.starts_with('/'))
            .find(is_tracked)?,
    };
    let may_fetch =
        |it: Spot| has_word(graph.text(it), "checkout clone git download* restore tar unzip");
    if spot
        .earlier()
        .any(|it| it.uses().is_some() || may_fetch(it) || graph.text(it).contains(path))
        || spot.script().is_some() && may_fetch(spot)
    {
        return None;
    }
    let run = match alert.heard.first() {
        Some((source, world)) => graph.end(spot, *source, Ending::Failure, world)?,
        None => graph.play(spot, graph.healthy(&[spot]).next()?)?,
    };
    let message = format!("this alert cannot be sent: `{path}` is not checked out");
    let draft = Draft::new(Level::Warning, &graph.file, spot.first_line(), message)
        .within(spot)
        .promised("someone is told")
        .happened("the step started with an empty workspace")
        .fix("add `actions/checkout` before it");
    is_hosted(spot, &run).then(|| draft.proved_by(&run))
}

fn is_hosted(spot: Spot, run: &Run) -> bool {
    spot.legs(run).flat_map(|leg| &leg.runs_on).all(|label| is_hosted_label(label))
}

fn is_own_token(text: &Text) -> bool {
    let path = text.template.expr().and_then(Expr::path).unwrap_or_default().join(".");
    ["github.token", "secrets.github_token"].contains(&&*path.to_lowercase())
}

fn drill<'a>(graph: &Graph<'a>, alert: &Alert<'a>) -> Option<Draft> {
    let spot = alert.spot;
    let sent = |scenario| {
        let scenario = Scenario { assume_files: true, ..spot.restored(scenario) };
        let run =
            graph.play_for_real(spot, scenario, &|step| Some(step.number) == spot.number())?;
        let draft = refusal(graph, spot, &run).or_else(|| forbidden(graph, spot, &run));
        let draft = draft.or_else(|| label(graph, spot, &run))?;
        Some(draft.within(spot).promised("someone is told").proved_by(&run))
    };
    let Some((source, world)) = alert.heard.first() else {
        return sent(graph.healthy(&[spot]).next()?);
    };
    // The earliest failure skips the most of what the alert may rely on.
    let earliest = spot.earlier().filter(|it| graph.is_work(*it) && !it.may_fail()).last();
    let earliest = earliest.map(Source::Here).filter(|it| it != source);
    [*source].into_iter().chain(earliest).find_map(|source| {
        let draft = sent(graph.end(spot, source, Ending::Failure, world)?.scenario)?;
        Some(draft.injected(match source {
            Source::Run => "the watched run fails".into(),
            Source::Here(_) => format!("`{}` fails", graph.title(source)),
        }))
    })
}

/// The run's own token opens no issue unless `permissions`, where given, allows it.
fn forbidden(graph: &Graph, spot: Spot, run: &Run) -> Option<Draft> {
    let permissions = spot.job.permissions.as_ref().or(graph.workflow.permissions.as_ref())?;
    let maps = graph.env_maps(spot);
    let given = |name| maps.iter().rev().find_map(|map| map.get(name)?.as_text());
    let line = match spot.script() {
        None => spot.ran(run).then(|| spot.first_line())?,
        Some(script) => {
            let token = given("GH_TOKEN").or(given("GITHUB_TOKEN"))?;
            new_issue(spot, run)
                .filter(|_| is_own_token(token) && !script.contains("TOKEN="))?
                .line?
        }
    };
    let message = "this alert cannot be sent: the token may not write issues";
    let draft = Draft::new(Level::Warning, &graph.file, line, message)
        .related(permissions.line, "this has no `issues: write`")
        .happened("an issue was to be opened with the run's own token")
        .fix("add `issues: write` to `permissions`");
    permissions.writable.iter().all(|it| it != "issues").then_some(draft)
}

fn new_issue<'r>(spot: Spot, run: &'r Run) -> Option<&'r Call> {
    let opens = |call: &&Call| call.argv.starts_with(&["gh", "issue", "create"].map(String::from));
    spot.trace(run)?.calls.iter().find(opens)
}

fn refusal(graph: &Graph, spot: Spot, run: &Run) -> Option<Draft> {
    let step = spot.trace(run)?;
    let call = step
        .calls
        .iter()
        .rfind(|call| call.argv[0] == "gh")
        .filter(|call| call.exit_code != Some(0))?;
    let said = |text| step.log.iter().find(|line| line.text.contains(text));
    // An earlier step that was stood in for may have provided it.
    let provided = |signs: &[&str]| {
        spot.earlier().any(|it| {
            it.uses().is_some_and(|(uses, _)| uses.name.starts_with('.'))
                || signs.iter().any(|sign| graph.text(it).contains(sign))
        })
    };
    let has_other_checkout = spot
        .earlier()
        .filter_map(Spot::uses)
        .any(|(_, with)| with.get("repository").is_some() && with.get("path").is_none());
    let (lacks, line) = match (said("set the GH_TOKEN"), said("not a git repository")) {
        (Some(line), _) if !provided(&["gh auth", "_TOKEN="]) => ("token", line),
        (_, Some(line)) if !provided(&["clone", "git init", "GH_REPO="]) && !has_other_checkout => {
            ("repository", line)
        }
        _ => return None,
    };
    let level = if is_hosted(spot, run) { Level::Error } else { Level::Warning };
    let message = format!("this alert cannot be sent: `gh` has no {lacks}");
    Some(
        Draft::new(level, &graph.file, call.line?, message)
            .happened(format!("`gh` refused: {}", line.text)),
    )
}

fn label(graph: &Graph, spot: Spot, run: &Run) -> Option<Draft> {
    let call = new_issue(spot, run)?;
    let label =
        call.argv.iter().skip_while(|word| !matches!(word.as_str(), "--label" | "-l")).nth(1)?;
    let draft = Draft::new(
        Level::Note,
        &graph.file,
        call.line?,
        format!("no issue is filed unless the label `{label}` exists"),
    )
    .happened("`gh issue create` asked for a label that this workflow does not create")
    .fix("run `gh label create NAME --force` first");
    (!graph.workflow.source.text.contains("label create")).then_some(draft)
}
