//! Checks the files that a command is to write, so that a slip of the hand costs none of the user's.

use std::path::Path;

use raykiln_cache_format::{Destination, PendingFile};

use crate::cli::options::misuse;
use crate::cli::output;
use crate::cli::tables::Format;
use crate::extension::has_extension;

/// The files that a command is to write.
pub struct Outputs<'a> {
    bundle: Option<&'a Path>,
    others: Vec<&'a Path>,
}

impl<'a> Outputs<'a> {
    /// Fails if one would replace another, a scene, or one of the `inputs`.
    pub fn new(
        names: impl IntoIterator<Item = &'a (impl AsRef<Path> + 'a)>,
        inputs: &[impl AsRef<Path>],
    ) -> anyhow::Result<Outputs<'a>> {
        Outputs::with_bundle(None, names, inputs)
    }

    /// The same, where one of them is a bundle. That may be baked again in its own place.
    pub fn with_bundle(
        bundle: Option<&'a Path>,
        others: impl IntoIterator<Item = &'a (impl AsRef<Path> + 'a)>,
        inputs: &[impl AsRef<Path>],
    ) -> anyhow::Result<Outputs<'a>> {
        let outputs = Outputs { bundle, others: others.into_iter().map(AsRef::as_ref).collect() };
        let mut earlier = Vec::new();
        for name in bundle.iter().chain(&outputs.others) {
            let destination = Destination::of(name).map_err(output::cannot_write(name))?;
            if earlier.contains(&destination) {
                return Err(misuse(&format!("{} is named for two outputs", name.display())));
            }
            if destination == Destination::Descriptor(1) {
                output::leave_standard_output();
            }
            earlier.push(destination);
        }
        outputs.spare_from(inputs, &inputs[..0]).map(|()| outputs)
    }

    /// Fails if one would replace one of these inputs, which only reading the scene has brought to light.
    pub fn spare(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
        self.spare_from(inputs, inputs)
    }

    fn spare_from<P: AsRef<Path>>(&self, others: &[P], bundle: &[P]) -> anyhow::Result<()> {
        let checks = self.bundle.iter().map(|name| Destination::check_for_bundle(name, bundle));
        let mut checks = checks.chain(self.others.iter().map(|name| Destination::check(name, others)));
        checks.try_for_each(|check| check.map_err(|error| misuse(&error.to_string())))
    }
}

/// The format that a table's name says.
pub fn table_format(path: &Path) -> anyhow::Result<Format> {
    Format::of_output(path)
        .map_err(|_| misuse(&format!("{}: a table's name must end in .npy, .csv or .ply", path.display())))
}

/// An output file that is an array, text or a point cloud.
pub struct Table {
    pub file: PendingFile,
    pub format: Format,
}

impl Table {
    pub fn create(path: &Path) -> anyhow::Result<Table> {
        Ok(Table { format: table_format(path)?, file: PendingFile::create(path)? })
    }
}

/// Fails if the name promises another format than the only one that is written. `/dev/null` promises none.
pub fn check_format(path: &Path, extension: &str) -> anyhow::Result<()> {
    if path.extension().is_none() || has_extension(path, &[extension]) {
        return Ok(());
    }
    Err(misuse(&format!("{} is written as {extension}, so name it FILE.{extension}", path.display())))
}
