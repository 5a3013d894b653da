//! Why a file was refused, and where in it.

use std::fmt::Display;
use std::path::Path;

use crate::error::{ErrorKind, ImportError, OPAQUE_ADVICE};

impl ErrorKind {
    pub(super) fn because(self, cause: impl Display) -> Fault {
        Fault { kind: self, message: cause.to_string() }
    }
}

/// An error on its way out, gathering the places that it passes through.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    kind: ErrorKind,
    message: String,
}

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn at(self, place: impl Display) -> Fault {
        self.kind.because(format_args!("{place}: {}", self.message))
    }

    /// For a fault that `--opaque` avoids.
    pub fn of_surfaces(self) -> Fault {
        self.kind.because(format_args!("{}; {OPAQUE_ADVICE}", self.message))
    }

    pub fn in_file(self, file: &Path) -> ImportError {
        ImportError { file: file.to_owned(), kind: self.kind, message: self.message }
    }
}

/// Says where a failure happened. `format_args!` makes a place that costs nothing on success.
pub(super) trait At {
    fn at(self, place: impl Display) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, place: impl Display) -> Self {
        self.map_err(|fault| fault.at(place))
    }
}

/// Returns a [`Fault`] of the given [`ErrorKind`], with a formatted cause.
macro_rules! refuse {
    ($kind:ident, $($cause:tt)+) => {
        return Err($crate::import::ErrorKind::$kind.because(format_args!($($cause)+)))
    };
}
pub(super) use refuse;

/// Text from a file, escaped and of a length that suits a message.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text))
}

/// Leaves out the middle of a long text.
pub(super) fn shortened(text: &str) -> String {
    const END_BYTES: usize = 120;
    if text.len() <= 2 * END_BYTES {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(END_BYTES), text.ceil_char_boundary(text.len() - END_BYTES));
    format!("{}...{}", &text[..head], &text[tail..])
}
