//! Weaves each of a file's programs into a copy of the loop in `cuda/program_woven.cu`.
//!
//! A trace then leaves the program, and the loop comes back to that place with the answer. All is one function, so the
//! assembler keeps the program's values meanwhile.

use std::fmt::Write;
use std::ops::Range;

/// In the loop's text: its name, and where the program goes.
pub(super) const LOOM: &str = "raykiln_loom";
const GAP: &str = "PROGRAM";

/// `Place` in `cuda/program_woven.cu`.
const IDLE: usize = 0;
const FIRST_TRACE: usize = 2;

/// A call that is woven.
struct Trace {
    name: &'static str,
    takes_any: bool,
    /// What gives its result afterwards, and how that is declared.
    answer: &'static str,
    result: (&'static str, &'static str),
}

const TRACES: [Trace; 2] = [
    Trace {
        name: "raykiln_closest_hit",
        takes_any: false,
        answer: "raykiln_found_hit",
        result: (".align 8 .b8", "[32]"),
    },
    Trace { name: "raykiln_occluded", takes_any: true, answer: "raykiln_found_any", result: (".b32", "") },
];

/// Signs of a program that counts on having a thread of its own, or that may wait for another.
const THREAD_BOUND: [&str; 15] = [
    "%tid",
    "%ntid",
    "%ctaid",
    "%nctaid",
    "%lane",
    "%warpid",
    ".shared",
    ".sync",
    "bar.",
    "barrier.",
    "activemask",
    ".cas.",
    ".exch.",
    "ld.volatile",
    "exit;",
];

/// Whether a file of programs is woven for the `cuda` back end.
pub fn is_woven(program: &str) -> bool {
    !THREAD_BOUND.iter().any(|sign| program.contains(sign))
        && entries(program).any(|entry| next_call(Entry::of(&program[entry]).body, 0).is_some())
}

/// The file without its programs, and those as woven into copies of `loom`.
pub(super) fn weave(program: &str, loom: &str) -> (String, String) {
    let (mut rest, mut woven, mut copied) = (String::new(), String::new(), 0);
    let (before, after) = loom.split_once(GAP).expect("the loop has a gap");
    for range in entries(program) {
        let Entry { name, body } = Entry::of(&program[range.clone()]);
        woven.extend([before.replace(LOOM, name), resumable(body), after.replace(LOOM, name)]);
        rest += &program[copied..range.start];
        copied = range.end;
    }
    rest += &program[copied..];
    // Whatever is declared is linked, and a walk takes a second to compile.
    for Trace { name, .. } in TRACES {
        let is_called = [&rest, &woven].iter().any(|text| text.contains(&format!("{name},")));
        if let (false, Some(declaration)) = (is_called, statement_around(&rest, ".extern .func", name)) {
            rest.replace_range(declaration, "");
        }
    }
    (rest, woven)
}

struct Entry<'a> {
    name: &'a str,
    body: &'a str,
}

impl<'a> Entry<'a> {
    const OPENING: &'static str = ".visible .entry ";

    fn of(text: &'a str) -> Entry<'a> {
        let (name, rest) = text[Entry::OPENING.len()..].split_once('(').unwrap_or_default();
        Entry {
            name,
            body: rest.split_once('{').and_then(|(_, body)| body.strip_suffix('}')).unwrap_or_default(),
        }
    }
}

/// Where each program is, up to its closing brace.
fn entries(program: &str) -> impl Iterator<Item = Range<usize>> {
    program.match_indices(".visible .entry __raygen__").filter_map(|(start, _)| {
        let mut open = 0;
        let (length, _) = program[start..].match_indices(['{', '}']).find(|&(_, brace)| {
            open += if brace == "{" { 1 } else { -1 };
            open == 0
        })?;
        Some(start..start + length + 1)
    })
}

/// From the last `opening` before the first `word`, through the next semicolon.
fn statement_around(text: &str, opening: &str, word: &str) -> Option<Range<usize>> {
    let at = text.find(word)?;
    Some(text[..at].rfind(opening)?..at + text[at..].find(';')? + 1)
}

/// Such as `call.uni (retval0), raykiln_occluded, (param0);`, which NVRTC gives a block of its own.
struct Call<'a> {
    trace: &'static Trace,
    place: Range<usize>,
    result: &'a str,
    ray: &'a str,
}

/// The first in a body, from an offset on.
fn next_call(body: &str, from: usize) -> Option<Call<'_>> {
    body[from..].match_indices("call.uni").find_map(|(start, _)| {
        let place = from + start..from + start + body[from + start..].find(';')? + 1;
        let words = body[place.clone()].split(|c: char| c.is_whitespace() || "(),;".contains(c));
        let [_, result, name, ray] = Vec::from_iter(words.filter(|word| !word.is_empty()))[..] else {
            return None;
        };
        let trace = TRACES.iter().find(|trace| trace.name == name)?;
        let [opened, closed] = ['{', '}'].map(|brace| body[..place.start].matches(brace).count());
        (opened == closed + 1).then_some(Call { trace, place, result, ray })
    })
}

/// A body as a block that begins at the place in `%raykiln_place`, and leaves the next there.
fn resumable(body: &str) -> String {
    let (mut jumps, mut text, mut copied) = (String::new(), String::new(), 0);
    for place in FIRST_TRACE.. {
        let Some(Call { trace, place: call, result, ray }) = next_call(body, copied) else { break };
        let Trace { takes_any, answer, result: (kind, length), .. } = trace;
        let _ = writeln!(
            jumps,
            "setp.eq.u32 %raykiln_jumps, %raykiln_place, {place}; @%raykiln_jumps bra $raykiln_{place};"
        );
        // A label is unknown outside its block, so the call's is closed before it and another opened.
        let _ = write!(
            text,
            "{}.param .b32 takes_any; .param .b32 needs_walk; st.param.b32 [takes_any], {};
            call.uni (needs_walk), raykiln_ask, ({ray}, takes_any); ld.param.b32 %raykiln_place, [needs_walk]; }}
            setp.eq.u32 %raykiln_jumps, %raykiln_place, 0; @%raykiln_jumps bra $raykiln_{place};
            mov.u32 %raykiln_place, {place}; bra $raykiln_leave;
            $raykiln_{place}: {{ .param {kind} {result}{length}; call.uni ({result}), {answer}, ();",
            &body[copied..call.start],
            u32::from(*takes_any),
        );
        copied = call.end;
    }
    let text = (text + &body[copied..]).replace("\tret;", "\tbra $raykiln_end;");
    format!(
        "{{ .reg .pred %raykiln_jumps;\n{jumps}{text}$raykiln_end: mov.u32 %raykiln_place, {IDLE};\n$raykiln_leave: }}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str =
        "{ .param .b32 retval0;\n\tcall.uni (retval0), \n\traykiln_occluded, \n\t(\n\tparam0\n\t);\n}\n";

    fn file(helper: &str, body: &str) -> String {
        let declaration = ".extern .func (.param .b32 r) raykiln_occluded\n(\n.param .b8 p[32]\n)\n;";
        format!(
            "{declaration}\n.func helper()\n{{\n{helper}}}\n.visible .entry __raygen__own()\n{{\n{body}\tret;\n\n}}\n"
        )
    }

    #[test]
    fn the_loop_has_one_gap() {
        assert_eq!(super::super::link::PROGRAM_WOVEN.matches(GAP).count(), 1);
    }

    #[test]
    fn a_file_is_woven_if_a_program_traces_and_none_counts_on_its_thread() {
        assert!(is_woven(&file("", CALL)));
        for (helper, body) in [("", ""), (CALL, ""), ("bar.sync 0;", CALL), ("mov.u32 %r1, %tid.x;", CALL)] {
            assert!(!is_woven(&file(helper, body)), "{helper}{body}");
        }
    }

    #[test]
    fn a_programs_name_is_not_taken_for_the_gap() {
        let (_, woven) = weave(&file("", CALL).replace("__own", "__MY_PROGRAM"), "raykiln_loom PROGRAM");
        assert!(woven.split(' ').next().unwrap().ends_with("MY_PROGRAM"), "{woven}");
    }

    #[test]
    fn a_trace_in_a_function_stays_a_call() {
        for helper in ["", CALL] {
            let (rest, woven) = weave(&file(helper, &CALL.repeat(2)), "raykiln_loom PROGRAM");
            assert_eq!(rest.matches("raykiln_occluded").count(), if helper.is_empty() { 0 } else { 2 });
            assert_eq!(
                ["raykiln_ask", "$raykiln_3:", "raykiln_occluded", "ret;"]
                    .map(|it| woven.matches(it).count()),
                [2, 1, 0, 0]
            );
        }
    }
}
