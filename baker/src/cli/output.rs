//! Results on standard output; progress, warnings and errors on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::error::{ContextKind, ContextValue};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use raykiln_cache_format::inert;

static IS_STANDARD_OUTPUT_TAKEN: AtomicBool = AtomicBool::new(false);

/// Sends results to standard error from now on, so that they do not end up within an output file.
pub fn leave_standard_output() {
    IS_STANDARD_OUTPUT_TAKEN.store(true, Ordering::Relaxed);
}

/// Prints a result. A reader that has stopped reading, such as `head`, is no error.
pub fn print(result: impl Display) -> io::Result<()> {
    let is_taken = IS_STANDARD_OUTPUT_TAKEN.load(Ordering::Relaxed);
    let stream: &mut dyn Write = if is_taken { &mut io::stderr() } else { &mut io::stdout() };
    match writeln!(stream, "{}", without_controls(&result.to_string(), &['\n', '\t'])) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// For data: escapes only what a terminal would act on, except the `spared` characters. JSON reads back the same.
pub fn without_controls(text: &str, spared: &[char]) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || character.is_control() && !spared.contains(&character) {
            plain += &format!("\\u{:04x}", u32::from(character));
        } else {
            plain.push(character);
        }
    }
    plain
}

pub fn note(message: impl Display) {
    complain("note", &message.to_string());
}

pub fn warning(message: impl Display) {
    complain("warning", &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    let message = error.to_string();
    // Only a compiler's log may take more than one line.
    let has_log = matches!(error.downcast_ref(), Some(crate::Error::Program { .. }));
    let (first, log) = message.split_once('\n').filter(|_| has_log).unwrap_or((&message, ""));
    complain("error", first);
    for line in log.lines() {
        let _ = writeln!(io::stderr(), "  {}", inert(&line.replace('\t', " ")));
    }
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> anyhow::Error + use<> {
    let path = path.to_owned();
    move |error| anyhow::anyhow!("cannot write {}: {error}", path.display())
}

/// Ends the program as clap does. The arguments that it quotes may be the names of other people's files.
pub fn exit_with(mut error: clap::Error) -> ! {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(argument)) = error.get(kind) {
            let shown = inert(argument);
            if shown != *argument {
                // A tip would quote it as it is.
                error.remove(ContextKind::Suggested);
            }
            error.insert(kind, ContextValue::String(shown));
        }
    }
    error.exit()
}

fn complain(level: &str, message: &str) {
    // With standard error gone there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{level}: {}", inert(message));
}

/// Shows that work of unknown length goes on. Like [`bar`], it appears only on a terminal.
pub fn spinner(subject: String) -> ProgressBar {
    let spinner =
        styled(ProgressBar::new_spinner(), "{spinner} {prefix}: {msg} ({elapsed})").with_prefix(subject);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

/// Shows how many of `total` things are done.
pub fn bar(things: &'static str, total: Option<u64>) -> ProgressBar {
    match total {
        Some(total) => {
            styled(ProgressBar::new(total), "{wide_bar} {human_pos} of {human_len} {prefix}, {eta} left")
        }
        None => styled(ProgressBar::no_length(), "{spinner} {human_pos} {prefix} ({elapsed})"),
    }
    .with_prefix(things)
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// Such as "1 ray" and "1,000 rays".
pub fn counted(count: u64, thing: &str) -> String {
    format!("{} {thing}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The first few of some things, and how many more there are.
pub fn a_few(things: &[impl ToString]) -> String {
    const SHOWN: usize = 5;
    let more = (things.len() > SHOWN).then(|| format!("and {} more", things.len() - SHOWN));
    Vec::from_iter(things.iter().take(SHOWN).map(ToString::to_string).chain(more)).join(", ")
}

/// Enough of a key to name it.
pub fn short_key(key: raykiln_loader::Key) -> String {
    format!("{key:.12}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_controls_are_escaped_in_data() {
        assert_eq!(without_controls("窯\u{3000}1\n\u{9b}", &['\n']), "窯\u{3000}1\n\\u009b");
    }
}
