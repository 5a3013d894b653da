//! Compiles users' ray programs.
//!
//! 1. [`sources`] reads a file and all that it includes, which gives the key;
//! 2. [`nvrtc`] compiles just those bytes to PTX;
//! 3. [`mod@signatures`] finds the programs in that;
//! 4. [`cubin`] assembles PTX for an architecture, with no GPU.

pub mod cubin;
pub mod nvrtc;
mod signatures;
mod sources;

use std::path::{Path, PathBuf};

use raykiln_cache_format::parts::program::{self, Settings};
use raykiln_cache_format::{Key, Part};
use raykiln_kernels::program::HEADERS;

use self::nvrtc::Nvrtc;
use self::signatures::signatures;
use self::sources::SourceFiles;
use crate::step::{Input, Recipe, Step, StepName};
use crate::{Error, InputKind};

/// How a program is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProgramOptions {
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Where headers are sought, after the folder of the file that includes them in quotes.
    pub include_folders: Vec<PathBuf>,
    /// Whether the program's own arithmetic may be quick rather than exact, as it is by default. Traversal never is.
    pub fast_math: bool,
    /// The most registers that a thread may have, from 24 to 255.
    pub max_registers: Option<u32>,
    /// Adds line information, and makes an invalid ray an error that names its launch index.
    pub debug: bool,
}

impl Default for ProgramOptions {
    fn default() -> Self {
        Self {
            defines: Vec::new(),
            include_folders: Vec::new(),
            fast_math: true,
            max_registers: None,
            debug: false,
        }
    }
}

/// One file, read and ready to compile.
pub struct Unit<'a> {
    sources: SourceFiles,
    options: &'a ProgramOptions,
    settings: Settings,
    nvrtc: &'a Nvrtc,
}

impl<'a> Unit<'a> {
    pub fn read(path: &Path, options: &'a ProgramOptions, nvrtc: &'a Nvrtc) -> Result<Self, Error> {
        if options.max_registers.is_some_and(|limit| !(24..=255).contains(&limit)) {
            return Err(Error::BadOption("a program may be limited to between 24 and 255 registers".into()));
        }
        let sources = SourceFiles::read(path, &options.include_folders, options.debug)?;
        let settings =
            Settings { max_registers: options.max_registers.unwrap_or(0), is_debug: options.debug.into() };
        Ok(Unit { sources, options, settings, nvrtc })
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = Vec::from(["-std=c++17", "-default-device", "-no-source-include"].map(String::from));
        flags.push(format!("-arch=compute_{}", self.nvrtc.architectures[0]));
        flags.extend(self.options.fast_math.then(|| "--use_fast_math".into()));
        flags.extend(self.options.debug.then(|| "-lineinfo".into()));
        flags.extend(self.options.defines.iter().map(|define| format!("-D{define}")));
        flags
    }

    /// The step that compiles it.
    pub fn step(&self) -> Step {
        let ProgramOptions { defines, fast_math, max_registers, debug, .. } = self.options;
        let ours =
            HEADERS.iter().fold(Key::builder("raykiln headers"), |key, (_, text)| key.input(text)).finish();
        let settings = [Input::option("--max-registers", *max_registers), Input::switch("--debug", *debug)];
        let defines = Input::option("-D", (!defines.is_empty()).then(|| defines.join(" ")));
        let recipe = Recipe::new("raykiln program")
            .with(ours.as_bytes(), [Input::new(InputKind::Compiler, HEADERS[0].0, format_args!("{ours:.8}"))])
            .with(self.nvrtc.to_string(), [Input::new(InputKind::Compiler, "NVRTC", self.nvrtc)])
            .with(bytemuck::bytes_of(&self.settings), settings.into_iter().flatten())
            .with(
                self.flags().join("\0"),
                defines.into_iter().chain(Input::switch("--no-fast-math", !fast_math)),
            );
        self.sources.add_to(recipe).step(StepName::new(program::KIND).and(&self.sources.files[0].name))
    }

    /// The part, and the compiler's warnings.
    pub fn compile(&self, key: Key) -> Result<(Part, Vec<String>), Error> {
        let own = self.sources.files.iter().map(|file| (file.alias.as_str(), &file.text[..]));
        let files = Vec::from_iter(own.chain(HEADERS.map(|(name, text)| (name, text.as_bytes()))));
        let failed = |cause| Error::Program { path: self.sources.files[0].path.clone(), cause };
        let (ptx, log) = self.nvrtc.compile(&files, &self.flags(), nvrtc::Product::Ptx);
        let log = self.sources.with_real_paths(&log);
        let ptx = ptx.ok_or_else(|| failed(format!("it does not compile:\n{}", log.trim_end())))?;
        let ptx = String::from_utf8_lossy(&ptx);
        let ptx = ptx.trim_end_matches('\0');
        let part = program::part(key, ptx, self.settings, &signatures(ptx).map_err(failed)?);
        Ok((part, log.lines().filter(|line| line.contains("): warning")).map(From::from).collect()))
    }
}
