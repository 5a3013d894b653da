//! Opens a table, from a file or a pipe, and tells its format.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::tables::error::Fault;
use crate::tables::format::Format;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

pub type Stream = Box<dyn Read + Send>;

pub enum Input {
    Text(Stream),
    ArrayFile(File),
    ArrayStream(Stream),
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Input, Fault> {
        if path == Path::new("-") {
            return Input::by_content(Box::new(io::stdin()));
        }
        if path.is_dir() {
            return Err(Fault::Folder);
        }
        let file = File::open(path)?;
        let is_any_text =
            |name: &std::ffi::OsStr| ["tsv", "txt"].iter().any(|it| name.eq_ignore_ascii_case(it));
        if !file.metadata()?.is_file() || path.extension().is_none_or(is_any_text) {
            return Input::by_content(Box::new(file));
        }
        Ok(match Format::of(path)? {
            Format::Npy => Input::ArrayFile(file),
            Format::Csv => Input::Text(Box::new(file)),
        })
    }

    fn by_content(mut stream: Stream) -> Result<Input, Fault> {
        let mut start = Vec::new();
        stream.by_ref().take(NPY_MAGIC.len() as u64).read_to_end(&mut start)?;
        let kind = if start == NPY_MAGIC { Input::ArrayStream } else { Input::Text };
        Ok(kind(Box::new(Cursor::new(start).chain(stream))))
    }
}
