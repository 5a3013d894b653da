//! Globs over names.

use caseless::Caseless;
use glob::Pattern;
use unicode_normalization::UnicodeNormalization;

/// The positions of the names that `pattern` matches, in any case and however their accents are composed.
///
/// Brackets are first taken as themselves, and as a set of characters only if that matches nothing. So
/// `Window [12]` means the name that Revit gave, and does not bring `Window 1` with it.
pub(super) fn matching(pattern: &str, names: &[&str]) -> Vec<usize> {
    let glob = with_single_stars(&folded(pattern));
    let positions = |glob: &str| {
        let glob = Pattern::new(glob).ok().filter(|_| !glob.is_empty())?;
        let found = Vec::from_iter((0..names.len()).filter(|&position| matches(&glob, names[position])));
        (!found.is_empty()).then_some(found)
    };
    positions(&glob.replace('[', "[[]")).or_else(|| positions(&glob)).unwrap_or_default()
}

fn matches(glob: &Pattern, name: &str) -> bool {
    // Folding makes two letters of `ß`, for which one `?` must still stand.
    glob.matches(&folded(name))
        || !name.is_ascii() && glob.matches(&String::from_iter(name.to_lowercase().nfc()))
}

fn folded(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfd().default_case_fold().nfc().collect() }
}

/// To the `glob` crate, `**` is a run of folders.
fn with_single_stars(pattern: &str) -> String {
    let mut characters = Vec::from_iter(pattern.chars());
    characters.dedup_by(|a, b| [*a, *b] == ['*'; 2]);
    String::from_iter(characters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_whole_names_and_knows_no_folders() {
        let names = ["Glass", "glass.001", "a/b/Glass", ".glass", "", "Wall 1", "Wall 2", "Wall 3"];
        assert_eq!(matching("GLASS", &names), [0]);
        assert_eq!(matching("Glass*", &names), [0, 1]);
        assert_eq!(matching("**glass", &names), [0, 2, 3]);
        assert_eq!(matching("a?b*", &names), [2]);
        assert_eq!(matching("wall [12]", &names), [5, 6]);
        assert_eq!(matching("wall [!1-2]", &names), [7]);
        assert_eq!(matching("*", &names).len(), names.len());
        assert!(["", "wall", "wall ["].iter().all(|pattern| matching(pattern, &names).is_empty()));
    }

    #[test]
    fn a_name_with_glob_characters_is_matched_as_it_is_typed() {
        let names = ["Window [12345]", "Window 1", "open [", "2**3?", r"C:\a]{b,c}"];
        for (position, name) in names.iter().enumerate() {
            assert_eq!(matching(name, &names), [position]);
        }
        assert_eq!(matching("*[12345]", &names), [0]);
    }

    #[test]
    fn case_and_composition_do_not_matter() {
        let names = ["Tür", "Tu\u{308}r", "Tur", "Straße", "ΟΔΟΣ"];
        for pattern in ["TÜR", "tu\u{308}r", "t[üö]r"] {
            assert_eq!(matching(pattern, &names), [0, 1], "{pattern}");
        }
        assert_eq!(matching("t?r", &names), [0, 1, 2]);
        for pattern in ["STRASSE", "straße", "stra?e"] {
            assert_eq!(matching(pattern, &names), [3], "{pattern}");
        }
        assert_eq!(matching("οδος", &names), [4]);
    }
}
