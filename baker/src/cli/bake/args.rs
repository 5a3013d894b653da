//! The options of `raykiln bake`.

use std::path::PathBuf;
use std::str::FromStr;

use raykiln_loader::Selector;

use super::programs::ProgramArgs;
use crate::BakeOptions;
use crate::cli::import_args::ImportArgs;
use crate::cli::options::BackendName;

#[derive(clap::Args)]
pub struct Args {
    /// Scene files (glTF, OBJ, PLY or STL), folders of them, or bundles to add this machine's target parts to
    #[arg(required = true, value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    /// Also write the bundle as one self-contained file, or each into a folder. One that would not change is left alone
    #[arg(short, long, value_name = "FILE.rkb|FOLDER/")]
    pub output: Option<PathBuf>,
    /// Make one bundle of all the scene files, from the trees that each has alone
    #[arg(long)]
    pub merge: bool,
    /// Bake only the nodes that match this glob, or the one with an index such as '#3', and their descendants (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = Selector::from_str)]
    pub node: Vec<Selector>,
    /// Leave those out (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = Selector::from_str)]
    pub ignore_node: Vec<Selector>,
    /// Give up instancing for faster rays, and a larger bundle
    #[arg(long)]
    pub flatten: bool,
    /// Say what is out of date and why; build, fetch and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// What to bake for. Every bundle runs on every back end
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: BackendName,
    /// List the files that the bundle is made from, for Ninja or Make
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Build again what the cache already has
    #[arg(long)]
    force: bool,
    /// Keep the source's vertices, so that a world can move them
    #[arg(long)]
    deformable: bool,
    /// Check programs' rays and give them line information; with --backend optix, turn on its slow validation
    #[arg(long)]
    debug: bool,
    #[command(flatten)]
    pub import: ImportArgs,
    #[command(flatten)]
    programs: ProgramArgs,
    #[cfg(feature = "optix")]
    #[command(flatten)]
    optix: super::optix::OptixArgs,
}

impl Args {
    pub fn options(&self) -> BakeOptions {
        let mut options = BakeOptions::default();
        (options.force, options.debug, options.deformable) = (self.force, self.debug, self.deformable);
        options.flatten = self.flatten;
        self.programs.fill(&mut options);
        #[cfg(feature = "optix")]
        self.optix.fill(&mut options);
        options
    }
}
