//! A PLY file's vertices as a table.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::header::{Element, Header};
use super::lists::VERTICES;
use super::source::{Encoding, Scalar, Source};
use crate::import::ImportError;
use crate::import::fault::{Result, refuse};

/// Reads the vertices of a PLY file one by one, whether or not it has faces.
pub struct PlyPoints<R> {
    path: PathBuf,
    source: Source<R>,
    element: Element,
    row: Vec<f64>,
    left: u64,
    is_last: bool,
}

impl<R: BufRead> PlyPoints<R> {
    /// Reads the header. `path` is for messages.
    pub fn new(input: R, path: &Path) -> Result<Self, ImportError> {
        let mut source = Source::new(input);
        let (element, is_last) = find_vertices(&mut source).map_err(|fault| fault.in_file(path))?;
        Ok(PlyPoints {
            path: path.into(),
            source,
            row: vec![0.0; element.properties.len()],
            left: element.count,
            element,
            is_last,
        })
    }

    /// How many the header counts.
    pub fn count(&self) -> u64 {
        self.element.count
    }

    /// Where in a row the property with this name is, and whether it is stored as an `f32`.
    pub fn column(&self, name: &str) -> Option<(usize, bool)> {
        let is_f32 = |column: usize| self.element.properties[column].scalar == Scalar::Float(4);
        self.element
            .column(&[name])
            .map(|column| (column, is_f32(column) && self.source.encoding != Encoding::Text))
    }

    /// The next one's properties, or `None` after the last.
    pub fn next_row(&mut self) -> Result<Option<&[f64]>, ImportError> {
        let read = match self.left {
            0 if self.is_last => self.source.end(),
            0 => Ok(()),
            _ => self.element.read_row(&mut self.source, &mut self.row, |_, _| Ok(())),
        };
        read.map_err(|fault| self.source.locate(fault).in_file(&self.path))?;
        Ok(self.left.checked_sub(1).map(|left| self.left = left).map(|()| &self.row[..]))
    }
}

/// Also says whether no rows follow theirs.
fn find_vertices(source: &mut Source<impl BufRead>) -> Result<(Element, bool)> {
    let mut elements = Header::read(source)?.elements.into_iter();
    while let Some(element) = elements.next() {
        if VERTICES.contains(&&*element.name) {
            return Ok((element, elements.all(|later| later.count == 0)));
        }
        element.skip(source).map_err(|fault| source.locate(fault))?;
    }
    refuse!(Invalid, "the PLY file has no vertices")
}
