//! The options that say how a scene file is read.

use std::path::{Path, PathBuf};

use clap::Args;
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_loader::Field;

use crate::cli::options::misuse;
use crate::import::{ImportOptions, Origin};

#[derive(Args, Clone)]
#[command(next_help_heading = "Reading scenes")]
pub struct ImportArgs {
    /// Which of the file's scenes to use [default: its default scene, else the first]
    #[arg(long, value_name = "INDEX|NAME")]
    scene: Option<String>,
    /// Move this point to zero, so that a scene far from the origin keeps its precision
    #[arg(long, value_name = "center|X,Y,Z", allow_hyphen_values = true)]
    origin: Option<Origin>,
    /// Read the file although it requires this extension (repeatable)
    #[arg(long, value_name = "NAME")]
    ignore_extension: Vec<String>,
    /// Take every surface as solid, whatever its alpha, and read no image
    #[arg(long)]
    opaque: bool,
    /// Keep what the fields shading_normal, texcoord and color need
    #[arg(long)]
    attributes: bool,
    /// The folder that the scene, its buffers and its images must lie in [default: RAYKILN_ROOT, else the scene's own]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[arg(skip)]
    found_in: Option<PathBuf>,
    #[arg(skip)]
    needs_attributes: bool,
}

impl ImportArgs {
    /// For the files that an argument names, which may read all of it if it is a folder.
    pub fn within(&self, argument: &Path) -> ImportArgs {
        ImportArgs { found_in: argument.is_dir().then(|| argument.to_owned()), ..self.clone() }
    }

    /// For a command that is asked for these fields, so that a source which it bakes has them.
    pub fn giving(&self, fields: &[Field]) -> ImportArgs {
        let needs_attributes = FieldSet::from_iter(fields.iter().copied()).needs(Needs::Attributes);
        ImportArgs { needs_attributes, ..self.clone() }
    }

    pub fn options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        (options.scene, options.origin) = (self.scene.clone(), self.origin.unwrap_or_default());
        (options.ignored_extensions, options.root) = (self.ignore_extension.clone(), self.root.clone());
        (options.opaque, options.attributes) = (self.opaque, self.attributes || self.needs_attributes);
        options.found_in.extend(self.found_in.clone());
        options
    }

    /// Whether an option was given that picks one of several bakes of a file.
    pub fn changes_the_key(&self) -> bool {
        self.scene.is_some()
            || self.origin.is_some()
            || !self.ignore_extension.is_empty()
            || self.opaque
            || self.attributes
    }

    /// Fails if any was given, since there is no scene file for it: `because` says why.
    pub fn refuse(&self, because: &str) -> anyhow::Result<()> {
        match self.changes_the_key() || self.root.is_some() {
            true => Err(misuse(&format!(
                "--scene, --origin, --ignore-extension, --opaque, --attributes and --root apply to a scene file, and {because}"
            ))),
            false => Ok(()),
        }
    }
}
