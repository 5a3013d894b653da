//! From `bake`'s arguments to the things that it bakes.

use std::path::{Path, PathBuf};

use raykiln_loader::Bundle;

use super::args::Args;
use crate::Subject;
use crate::cli::folders;
use crate::cli::options::{Common, misuse};
use crate::cli::output::counted;
use crate::cli::source::Found;
use crate::import::{ImportOptions, SCENE_EXTENSIONS};

/// One thing to bake.
#[derive(Default)]
pub struct Order {
    /// Several for a merge.
    pub names: Vec<PathBuf>,
    /// `None` for scene files.
    bundle: Option<Bundle>,
    /// The file that changes when its name comes to mean another bundle.
    pub bundle_file: Option<PathBuf>,
    pub options: ImportOptions,
    pub output: Option<PathBuf>,
}

impl Order {
    fn of_files(names: Vec<PathBuf>, found_in: Vec<PathBuf>, args: &Args) -> Order {
        let mut options = args.import.options();
        (options.nodes, options.ignored_nodes, options.found_in) =
            (args.node.clone(), args.ignore_node.clone(), found_in);
        Order { names, options, ..Order::default() }
    }

    fn open(name: &Path, args: &Args, common: &Common) -> anyhow::Result<Order> {
        let find = if args.dry_run { Found::find_here } else { Found::find };
        let source = find(name, common, &args.import)?;
        let bundle_file = match &source {
            Found::File(path) => Some(path.clone()),
            Found::Entry(..) => common.cache()?.store().pin_path(&name.to_string_lossy()),
            Found::Scene => return Ok(Order::of_files(vec![name.to_owned()], Vec::new(), args)),
        };
        if args.merge || args.flatten || !args.node.is_empty() || !args.ignore_node.is_empty() {
            let flags = "--merge, --flatten, --node and --ignore-node";
            return Err(misuse(&format!(
                "{flags} apply to scene files, and {} is already baked",
                name.display()
            )));
        }
        let bundle = source.bundle_path().map(Bundle::open).transpose()?;
        Ok(Order { names: vec![name.to_owned()], bundle, bundle_file, ..Order::default() })
    }

    pub fn subject(&self) -> Subject<'_> {
        self.bundle.as_ref().map_or(Subject::Merged(&self.names, &self.options), Subject::Bundle)
    }

    pub fn title(&self) -> String {
        match self.names.len() - 1 {
            0 => self.names[0].to_string_lossy().into_owned(),
            more => format!("{} and {}", self.names[0].display(), counted(more as u64, "other file")),
        }
    }
}

/// Each with the name to blame for its failure.
pub fn all(args: &Args, common: &Common) -> anyhow::Result<Vec<(PathBuf, anyhow::Result<Order>)>> {
    let mut found = Vec::new();
    for name in &args.scenes {
        let order = |path: PathBuf| match name.is_dir() {
            true => Ok(Order::of_files(vec![path], vec![name.clone()], args)),
            false => Order::open(name, args, common),
        };
        found.extend(
            folders::expand(name, SCENE_EXTENSIONS)
                .into_iter()
                .map(|path| (name.clone(), path.and_then(order))),
        );
    }
    if !args.merge {
        return Ok(found);
    }
    let names =
        found.into_iter().map(|(_, order)| Ok(order?.names.remove(0))).collect::<anyhow::Result<Vec<_>>>()?;
    let folders = args.scenes.iter().filter(|name| name.is_dir()).cloned().collect();
    Ok(vec![(names[0].clone(), Ok(Order::of_files(names, folders, args)))])
}
