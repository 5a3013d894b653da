//! Where `-o` puts each bundle.

use std::collections::HashMap;
use std::path::Path;

use super::orders::Order;
use crate::cli::folders::FILE_EXTENSIONS;
use crate::cli::options::misuse;
use crate::extension::has_extension;

/// Gives each of `count` orders its output, and returns the file if that is what `-o` names. In a folder, a bundle has its
/// source's name, below the same subfolders as in the folder that was baked.
pub fn assign<'a, 'o>(
    output: Option<&'a Path>,
    count: usize,
    orders: impl Iterator<Item = &'o mut Order>,
) -> anyhow::Result<Option<&'a Path>> {
    let Some(output) = output else { return Ok(None) };
    if !output.is_dir() && !output.to_string_lossy().ends_with(std::path::is_separator) {
        if count > 1 {
            return Err(misuse(
                "-o FILE writes one bundle, so it takes one scene; for several, give -o FOLDER/ or --merge",
            ));
        }
        orders.for_each(|order| order.output = Some(output.to_owned()));
        return Ok(Some(output));
    }
    let mut taken = HashMap::new();
    for order in orders {
        let [name] = &order.names[..] else {
            return Err(misuse("a merge has no name of its own, so give -o FILE.rkb"));
        };
        let below = order.options.found_in.first().and_then(|folder| name.strip_prefix(folder).ok());
        let own = below.unwrap_or_else(|| Path::new(name.file_name().unwrap_or_default()));
        let file = output.join(if has_extension(own, FILE_EXTENSIONS) {
            own.with_extension("rkb")
        } else {
            own.with_added_extension("rkb")
        });
        // Some file systems take no notice of case.
        if let Some(other) =
            taken.insert(file.to_string_lossy().to_lowercase(), name.clone()).filter(|other| other != name)
        {
            let [other, name, file] = [&other, name, &file].map(|path| path.display());
            return Err(misuse(&format!(
                "{other} and {name} would both be written to {file}; rename one, or bake them apart"
            )));
        }
        order.output = Some(file);
    }
    Ok(None)
}
