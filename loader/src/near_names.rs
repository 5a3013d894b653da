//! What to suggest for a name that does not exist.

use std::collections::BTreeSet;

use raykiln_cache_format::inert;

const MOST_LISTED: usize = 5;
/// How many characters of a name are compared and shown.
const LONGEST: usize = 100;

/// A clause that ends a message: `the nearest names are "a", "b"`, or `none has a name`.
pub(crate) fn near_names<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = start(wanted.trim_matches('*')).to_lowercase();
    let nearness = |name: &str| {
        let name = start(name).to_lowercase();
        f64::from(name.contains(&wanted)) + strsim::jaro_winkler(&wanted, &name)
    };
    let distinct = BTreeSet::from_iter(names.into_iter().filter(|name| !name.is_empty()));
    let mut ranked = Vec::from_iter(distinct.into_iter().map(|name| (nearness(name), name)));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let listed = Vec::from_iter(ranked.iter().take(MOST_LISTED).map(|(_, name)| quoted(name))).join(", ");
    match ranked.len() {
        0 => "none has a name".into(),
        1 => format!("the only name is {listed}"),
        _ => format!("the nearest names are {listed}"),
    }
}

/// A user's name as a message shows it: in quotes, of bounded length, and unable to steer a terminal.
pub(crate) fn quoted(name: &str) -> String {
    let shown = start(name);
    format!("\"{}{}\"", inert(shown), if shown.len() < name.len() { "..." } else { "" })
}

fn start(name: &str) -> &str {
    name.char_indices().nth(LONGEST).map_or(name, |(end, _)| &name[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_come_first_and_each_once() {
        let names = ["roof", "door", "Glass", "", "Glass", "floor", "wall", "stairs", "Pane of glass 12"];
        assert!(near_names("glsas*", names).starts_with(r#"the nearest names are "Glass", "#));
        let listed = near_names("glas", names);
        assert!(listed.starts_with(r#"the nearest names are "Glass", "Pane of glass 12", "#), "{listed}");
        assert_eq!(listed.split(", ").count(), MOST_LISTED);
        assert_eq!(near_names("glass", ["", ""]), "none has a name");
    }

    #[test]
    fn names_stay_short_text() {
        assert_eq!(near_names("a", ["\u{1b}[2J"]), r#"the only name is "\u{1b}[2J""#);
        assert_eq!(quoted(&"窯".repeat(1000)), format!("\"{}...\"", "窯".repeat(LONGEST)));
    }
}
