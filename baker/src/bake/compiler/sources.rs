//! A source file and all that it includes, read once: the compiler is given these very bytes, and opens nothing.
//!
//! Each `#include` is followed, whatever `#if` it is under. One that names no file is left to the compiler.

use std::fs;
use std::path::{Path, PathBuf};

use raykiln_cache_format::Key;
use raykiln_kernels::program::HEADERS;

use crate::step::{Input, Recipe};
use crate::{Error, InputKind};

pub struct File {
    pub path: PathBuf,
    /// What the compiler knows it as. Unless that is for a debugger, it tells nothing of the path.
    pub alias: String,
    /// With aliases in its `#include`s.
    pub text: Vec<u8>,
    /// As it was first named.
    pub name: String,
    canonical: PathBuf,
    hash: Key,
}

/// The main file comes first.
pub struct SourceFiles {
    pub files: Vec<File>,
    keeps_paths: bool,
}

impl SourceFiles {
    pub fn read(path: &Path, include_folders: &[PathBuf], keeps_paths: bool) -> Result<SourceFiles, Error> {
        let mut sources = SourceFiles { files: Vec::new(), keeps_paths };
        sources.add(path.to_owned(), &path.file_name().unwrap_or_default().to_string_lossy())?;
        let mut next = 0;
        while let Some(file) = sources.files.get_mut(next) {
            let (original, own_folder) = (std::mem::take(&mut file.text), file.path.with_file_name(""));
            let mut text = Vec::with_capacity(original.len());
            for line in original.split_inclusive(|&byte| byte == b'\n') {
                let included = include_in(line).and_then(|(name, is_quoted, rest)| {
                    let folders = is_quoted.then_some(&own_folder).into_iter().chain(include_folders);
                    let mut paths = folders.map(|folder| folder.join(name.replace('\\', "/")));
                    Some((paths.find(|path| path.is_file())?, name, rest))
                });
                match included {
                    Some((path, name, rest)) => text
                        .extend([b"#include \"", sources.add(path, name)?.as_bytes(), b"\"", rest].concat()),
                    None => text.extend(line),
                }
            }
            sources.files[next].text = text;
            next += 1;
        }
        Ok(sources)
    }

    /// Reads a file unless it is known, and gives its alias.
    fn add(&mut self, path: PathBuf, name: &str) -> Result<String, Error> {
        let failed = |cause: String| Error::Program { path: path.clone(), cause };
        let canonical = path.canonicalize().map_err(|error| failed(error.to_string()))?;
        if let Some(known) = self.files.iter().find(|file| file.canonical == canonical) {
            return Ok(known.alias.clone());
        }
        let bytes = fs::read(&path).map_err(|error| failed(error.to_string()))?;
        let text = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
            None => bytes,
        };
        if text.contains(&0) {
            return Err(failed("it is not text; save it as UTF-8".into()));
        }
        let alias = match self.keeps_paths {
            true => canonical.to_string_lossy().replace('\\', "/").replace('"', "'"),
            false => format!("source-{}.cu", self.files.len()),
        };
        let hash = Key::builder("raykiln source").input(&text).finish();
        self.files.push(File { path, alias: alias.clone(), text, name: name.into(), canonical, hash });
        Ok(alias)
    }

    pub fn add_to(&self, recipe: Recipe) -> Recipe {
        self.files.iter().enumerate().fold(recipe, |recipe, (index, file)| {
            let kind = if index == 0 { InputKind::File } else { InputKind::Header };
            let input = Input::new(kind, &file.name, file.hash).at(file.path.clone());
            recipe.with(&file.alias, []).with(&file.text, [input])
        })
    }

    /// A compiler's log, in the user's own terms.
    pub fn with_real_paths(&self, log: &str) -> String {
        self.files.iter().fold(log.into(), |log, file| log.replace(&file.alias, &file.path.to_string_lossy()))
    }
}

/// The file that a line includes, whether that is in quotes, and the rest of the line. Our own header is no file.
fn include_in(line: &[u8]) -> Option<(&str, bool, &[u8])> {
    let directive = line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start();
    let (&opening, rest) = directive.strip_prefix(b"include")?.trim_ascii_start().split_first()?;
    let closing = match opening {
        b'"' => b'"',
        b'<' => b'>',
        _ => return None,
    };
    let length = rest.iter().position(|&byte| byte == closing)?;
    let name = str::from_utf8(&rest[..length]).ok().filter(|&name| name != HEADERS[0].0)?;
    Some((name, opening == b'"', &rest[length + 1..]))
}
