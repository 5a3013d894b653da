//! What can be wrong with a table, and how to put it right.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use raykiln_cache_format::inert;
use raykiln_loader::FileError;

use super::schema::Schema;
use crate::import::ImportError;

/// Why a table could not be read or written. The message names the file, the line, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", inert(&path.to_string_lossy()))]
pub struct TableError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the name must end in .npy, .csv or .ply, which says what format it has")]
    UnknownFormat,
    #[error("{}", .0.cause())]
    Ply(#[from] ImportError),
    #[error("its vertices have no property {name}; they need {schema}")]
    MissingProperty { name: &'static str, schema: &'static Schema },
    #[error("is a folder; name a file")]
    Folder,

    #[error("not a .npy file ({}); write it with numpy.save", Excerpt(.0))]
    NotNpy(String),
    #[error("the array has named fields, or its header is broken; give a plain array of numbers")]
    NotPlain,
    #[error("the array's dtype is {}; save a plain array of float32 or float64", Excerpt(.0))]
    ElementType(String),
    #[error("the array's dtype is {}, with values that do not fit {element}", Excerpt(dtype))]
    Unfit { dtype: String, element: raykiln_loader::program::Element },
    #[error("the array's shape is {shape:?}, but each row must be {}; reshape or transpose it", schema.unnamed())]
    Shape { shape: Vec<u64>, schema: &'static Schema },
    #[error(
        "the array's shape is {shape:?}, but its last axis must be one {element}; reshape or transpose it"
    )]
    Lanes { shape: Vec<u64>, element: raykiln_loader::program::Element },
    #[error("holds {found} bytes of data where its header promises {promised}; save the array again")]
    Length { found: u64, promised: u128 },

    #[error("line {0}: {1}")]
    Line(u64, Box<Fault>),
    #[error("not UTF-8 text; save it as \"CSV UTF-8\"")]
    NotText,
    #[error("the line has over {0} bytes, so this is no table")]
    LongLine(usize),
    #[error("a quoted cell runs past the end of the line, and over the rows below; close the quote")]
    OpenQuote,
    #[error(
        "the row that starts \"{}\" is neither numbers nor a header that names {schema}; \
         rename the columns or, if it is a title, remove it or start it with \"# \"",
        Excerpt(start)
    )]
    UnknownHeader { start: String, schema: &'static Schema },
    #[error("the header has no column {name}; the columns are {schema}")]
    MissingColumn { name: &'static str, schema: &'static Schema },
    #[error("the header has two columns named {0}; remove one")]
    RepeatedColumn(&'static str),
    #[error(
        "{} is in {} and {} in {}, and no unit is converted; give all columns in the scene's unit",
        first.0, first.1, other.0, other.1
    )]
    MixedUnits { first: (&'static str, &'static str), other: (&'static str, &'static str) },
    #[error("this is a row of totals; remove it")]
    Totals,
    #[error("0,1,2,... may be values or pandas' column numbers; start the file with a header that names {0}")]
    NumberedColumns(&'static Schema),
    #[error(
        "{found} values, but without a header each row must be {}; \
         add a header if there are other columns, and write decimals with a point",
        schema.unnamed()
    )]
    UnnamedColumns { found: usize, schema: &'static Schema },
    #[error(
        "{found} values in a table of {expected} columns; \
         give each column one value, with the same separator throughout, and write decimals with a point"
    )]
    Ragged { found: usize, expected: usize },
    #[error("{0} is empty; fill it in with a number, inf for no limit, or nan to leave the row unanswered")]
    EmptyCell(&'static str),
    #[error(
        "{column} is \"{}\", with a decimal comma or a thousands separator, and the table does not show which; \
         write numbers like 1234.5",
        Excerpt(text)
    )]
    Comma { column: &'static str, text: String },
    #[error(
        "{column} is \"{}\", so the table has both decimal points and decimal commas; write numbers like 1234.5",
        Excerpt(text)
    )]
    TwoMarks { column: &'static str, text: String },
    #[error("{column} is \"{}\", which is not a number; write numbers like -1234.5 or 1e-3", Excerpt(text))]
    NotANumber { column: &'static str, text: String },
}

impl Fault {
    pub fn unknown_header(cells: &[String], schema: &'static Schema) -> Fault {
        let start = cells.iter().find(|cell| !cell.is_empty()).cloned().unwrap_or_default();
        Fault::UnknownHeader { start, schema }
    }

    pub fn on_line(self, line: u64) -> Fault {
        Fault::Line(line, Box::new(self))
    }

    pub fn in_file(self, path: &Path) -> TableError {
        TableError { path: path.to_owned(), fault: self }
    }
}

/// A [`TableError`] names the file itself.
impl From<FileError> for Fault {
    fn from(error: FileError) -> Fault {
        Fault::Io(match error {
            FileError::Io { cause, .. } => cause,
            other => io::Error::other(other),
        })
    }
}

/// The start of some text from a file, escaped.
struct Excerpt<'a>(&'a str);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MAX_CHARS: usize = 60;
        match self.0.char_indices().nth(MAX_CHARS) {
            Some((end, _)) => write!(f, "{}...", inert(&self.0[..end])),
            None => inert(self.0).fmt(f),
        }
    }
}
