use super::{find, hints, programs};
use crate::shell::{CommandKind, Feed, Frame, Hints, Host};

/// The frames around the command `x`, innermost first.
fn frames_of_x(script: &str) -> String {
    let hints = hints(script);
    let of = |ids| programs(&hints, ids);
    let frames = find(&hints, "x").frames.iter().map(|frame| match frame {
        Frame::Pipeline { left, right, .. } => format!("{}|{}", of(left), of(right)),
        Frame::AndOr { before, after, left, right } => {
            let [before, after] =
                [before, after].map(|it| it.map_or("-".into(), |it| format!("{it:?}")));
            format!("({}) {before} {after} ({})", of(left), of(right))
        }
        Frame::Condition { keyword, on_success, on_failure } => {
            format!("{keyword:?} ({}) ({})", of(on_success), of(on_failure))
        }
        Frame::Branch { condition, on_success } => format!("{} is {on_success}", of(condition)),
        Frame::Substitution(Host::Assignment { name, .. }) => format!("{name}="),
        Frame::Substitution(Host::Declaration { name, .. }) => format!("declare {name}="),
        Frame::Redirected(_) => "Redirected".into(),
        other => format!("{other:?}"),
    });
    frames.collect::<Vec<_>>().join(", ")
}

#[test]
fn frames_follow_the_precedence_of_bash() {
    for (script, frames) in [
        ("a && x || b", "(a) And Or (b)"),
        ("a && x 2>&1 | b > f || c", "|b, (a) And Or (c)"),
        ("if ! { a && x; }; then b; fi", "(a) And - (), Group, Negation, If (b) ()"),
        ("! a | x", "a|, Negation"),
        ("x <<EOF | a && b\ntext\nEOF", "|a, () - And (b)"),
        ("a <<EOF > f || x\ntext\nEOF", "(a) Or - ()"),
        ("if a; then b; elif x; then c; else d; fi", "Elif (c) (d), a is false"),
        ("if a; then b; elif c; then d; else x; fi", "c is false, a is false"),
        ("until x; do a; done", "Until () (a)"),
        (
            "f() { while a; do (x) & done < f; }",
            "Subshell, Background, LoopBody(0), Redirected, Function(0)",
        ),
        ("case $a in b) ;; *) { x; } ;; esac", "Group, CaseArm { case: 0, arm: 1 }"),
        ("V=\"a $(x)\"", "V="),
        ("export V=`x`", "declare V="),
        ("V=$(x) a", "Substitution(Argument(0))"),
        ("a \"${V:-$(x)}\"", "Substitution(Argument(0))"),
        ("for i in $(x); do a; done", "Substitution(ForList)"),
        ("case $(x) in *) esac", "Substitution(CaseWord)"),
        ("a <<EOF\nb $(x)\nEOF", "Substitution(HereDocument)"),
        ("a 2> f <<< \"$(x)\"", "Substitution(HereDocument)"),
        ("a < <(x)", "ProcessSubstitution(Redirect)"),
        ("timeout 5 bash -eo pipefail -c 'until x; do a; done'", "Until () (a), Nested(0)"),
        ("trap 'x' EXIT", "Nested(0)"),
        ("eval x \"$a\"", "Nested(0)"),
    ] {
        assert_eq!(frames_of_x(script), frames, "{script}");
    }
}

#[test]
fn words_keep_their_text_value_and_variables() {
    let hints =
        hints("x 'a b' c\\ d\"e\" \"$U/${P:-$Q}\" > f ${{ inputs.a || '}}' }} '$N' $((n + 1))");
    let words = hints.commands[0].arguments();
    let literals: Vec<_> = words.iter().map(|word| word.literal.as_deref()).collect();
    assert_eq!(literals, [Some("a b"), Some("c de"), None, None, Some("$N"), None]);
    assert_eq!(words[3].text, "${{ inputs.a || '}}' }}");
    assert_eq!(hints.commands[0].variables().collect::<Vec<_>>(), ["P", "Q", "U", "n"]);
    assert!(hints.commands[0].redirects[0].target.is("f"));
}

#[test]
fn the_program_is_found_behind_wrappers() {
    for (script, program) in [
        ("sudo -u me -E A=$b timeout -k 1 \"$T\" env -i B=1 /usr/bin/curl -s", Some("curl")),
        ("xargs -n 1 -I{} nohup \"$HOME/bin/tool\" {}", Some("tool")),
        ("time command git push", Some("git")),
        ("command -v git", Some("command")),
        ("env", Some("env")),
        ("sudo $TOOL", None),
    ] {
        assert_eq!(hints(script).commands[0].program(), program, "{script}");
    }
}

#[test]
fn each_kind_of_command_is_told_apart() {
    use CommandKind::*;
    let hints = hints("a; [ b ]; test b; [[ b ]]; ((n++)); let n++; local c=1; d=1 e=2; f=1 a");
    let kinds: Vec<_> = hints.commands.iter().map(|command| command.kind).collect();
    assert_eq!(
        kinds,
        [Simple, Test, Test, Conditional, Arithmetic, Let, Declaration, Assignment, Simple]
    );
    let written: Vec<_> = hints.commands.iter().flat_map(|command| command.written()).collect();
    assert_eq!(written, ["n", "n", "c", "d", "e"]);
}

#[test]
fn input_comes_from_the_nearest_source() {
    let hints = hints("a | { b; c < f; }\nd <<< text\nwhile e; do :; done < <(g)");
    let feeds = ["a", "b", "c", "d", "e", "g"].map(|program| find(&hints, program).feed);
    let (pipe, text) = (Some(Feed::Pipe), Some(Feed::HereDocument));
    assert_eq!(feeds, [None, pipe, Some(Feed::File), text, pipe, None]);
}

#[test]
fn lines_hold_across_expressions_and_nested_scripts() {
    let script =
        "a ${{ github\n.sha }} \\\n  é # why\nsh -c \"b \\\"$(c)\\\"\n  d\"\ne <<'EOF'\n$(f)\nEOF";
    let hints = hints(script);
    assert_eq!(programs(&hints, &(0..hints.commands.len())), "a sh c b d e");
    let lines = ["a", "b", "d", "e"].map(|program| find(&hints, program).span.lines);
    assert_eq!(lines, [(1, 3), (4, 4), (5, 5), (6, 6)]);
    assert_eq!(&script[find(&hints, "b").span.bytes.clone()], "b \\\"$(c)\\\"");
}

#[test]
fn a_status_read_names_what_it_follows() {
    let hints =
        hints("a | b\ns=${PIPESTATUS[0]}\nc || rc=$?\nif d; then e; else echo $?; fi\nexit $?");
    let reads: Vec<_> = hints
        .status_reads
        .iter()
        .map(|it| (it.is_pipestatus, programs(&hints, &it.follows)))
        .collect();
    let expected = [(true, "a b"), (false, "c"), (false, "d"), (false, "d e echo")];
    assert_eq!(reads, expected.map(|(is_pipestatus, follows)| (is_pipestatus, follows.to_owned())));
}

#[test]
fn options_are_listed_in_order() {
    let hints = hints("set -eo pipefail -- -x\nshopt -s nullglob\nset +e");
    let changes: Vec<_> =
        hints.option_changes().into_iter().map(|it| format!("{} {}", it.name, it.is_on)).collect();
    assert_eq!(changes, ["errexit true", "pipefail true", "nullglob true", "errexit false"]);
}

#[test]
fn a_broken_script_is_flagged_and_still_read() {
    let hints = Hints::of("a\nif b; then\nc");
    assert!(hints.has_errors);
    assert_eq!(programs(&hints, &(0..hints.commands.len())), "a b c");
    assert!(Hints::of(&format!("{}a{}", "echo $(".repeat(3000), ")".repeat(3000))).has_errors);
    assert_eq!(Hints::of(&["a"; 5000].join(" && ")).commands.len(), 5000);
}

#[test]
fn no_prefix_of_a_script_panics() {
    let script = "f() { é=${a[é]:-${#b}}; for ((i=0;i<$[é];i++)); do case $'é\\é' in é) cat <<-E\n\
        \t$((é${{ 1 }}))\nE\n;; esac; done; [[ ! ( $é =~ é ) ]] && sh -c \"é `é` ${}\" >&2; }";
    for (end, _) in script.char_indices() {
        let hints = Hints::of(&script[..end]);
        hints.loops.iter().for_each(|it| drop(hints.loop_facts(it, &Default::default())));
        assert!(hints.tests().iter().all(|test| test.span.bytes.end <= end));
    }
}

#[test]
fn forms_that_the_grammar_gets_wrong_are_mended() {
    for (script, expected) in [
        ("a | b | c --check\nd -x f && e f\ng > f", "a b c d e g"),
        ("a | b | c --check # why\n\nd -x f > g", "a b c d"),
        ("V=\"${V//$'\\n'/$'\\n'> }\"\na", "a"),
        ("f() { a || (b && c) }\nd", "a b c d"),
        ("a << EOF | b --title \"c\"\ntext\nEOF", "a b"),
        ("a <<EOF\n  $(b)\n\t$(c)\nEOF", "a b c"),
        ("a 2>/dev/null <<< \"$x\" || b", "a b"),
        ("for i in 1; do a; done <<< x; { b; } <<< y", "a b"),
        ("if ! { a && b; }; then c; fi", "a b c"),
        ("if ! (( n > 1 )); then c; fi", "c"),
        ("time { a; b; }", "a b"),
        ("exec 3<>/dev/tcp/h/1 && a", "exec a"),
        ("[ \\( $a = b \\) -o -f c ] && d", "[ d"),
        ("a $((10#$x)) ${x:0:$((n))} ${x: -1}; b", "a b"),
        ("a <<EOF\nb $((n + 1))\nEOF", "a"),
        ("for ((i = 0; i < $(a); i++)); do b; done", "a b"),
        ("for ((;;)); do a; done", "a"),
        ("for (( i=${{ inputs.n }}; i<$((n+1)); i=i+1 )); do a; done", "a"),
        ("(( ${{ inputs.n }} > 1 )) && a", "a"),
        ("[[ $a =~ ^(b|c d)$ ]] && e", "[[ e"),
        ("a $b/$c-d/e; f x=$y&g", "a f g"),
        ("cd $d/t/lib/a-b\nc", "cd c"),
        ("a x$ | b \"y$\"", "a b"),
        ("a \\\n\nb", "a b"),
        ("a\n\\b c", "a b"),
        ("V=$(a)/$W/..\nV=$X/$W/y b", "a b"),
        ("sudo -iu a b; sudo -uaD c; xargs -rI X d X", "b c d"),
        ("exec {fd}> file", "exec"),
        ("V='x'\\\n'y z'\\\n\"w\"\nexport W=x\\\ny\nki\\\nll 1", "export kill"),
        ("if a; then (b) fi; while c; do { d; } done", "a b c d"),
    ] {
        let hints = hints(script);
        assert_eq!(programs(&hints, &(0..hints.commands.len())), expected, "{script}");
    }
}
