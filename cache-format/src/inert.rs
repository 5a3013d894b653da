//! Keeps text from a file from steering a terminal.

/// For a message: escapes whatever a terminal would act on or not show.
pub fn inert(text: &str) -> String {
    let is_plain = |character: char| matches!(character, '\\' | '"' | '\'');
    text.split_inclusive(is_plain).fold(String::new(), |mut escaped, piece| {
        let body = piece.trim_end_matches(is_plain);
        escaped.extend(body.escape_debug());
        escaped + &piece[body.len()..]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_terminal_acts_on_is_escaped() {
        assert_eq!(inert("a\u{1b}[2J\u{9b}\r\u{202e}b"), r"a\u{1b}[2J\u{9b}\r\u{202e}b");
        assert_eq!(inert(r#"Tür "1" d'été C:\窯"#), r#"Tür "1" d'été C:\窯"#);
    }
}
