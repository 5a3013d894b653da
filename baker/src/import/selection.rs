//! `--node` and `--ignore-node`, which hide the nodes that they leave out.

use raykiln_loader::Selector;

use super::fault::Result;
use super::{ErrorKind, ImportOptions};

/// A node of a file, as a bundle's filters know it.
#[derive(Clone)]
pub struct Listed {
    pub node: usize,
    pub parent: Option<usize>,
    pub name: String,
}

/// How many nodes a file has, and those of its scene, each after its parent.
pub type Listing = (usize, Vec<Listed>);

/// For each file, which of its nodes are hidden. Indices count on from file to file.
pub fn hidden(files: &[Listing], options: &ImportOptions) -> Result<Vec<Vec<bool>>> {
    let (mut named, mut count) = (Vec::new(), 0);
    for (own, nodes) in files {
        named.extend(nodes.iter().map(|it| ((count + it.node) as u32, it.name.as_str())));
        count += own;
    }
    let marks = |selectors: &[Selector]| {
        let selected = Selector::select(selectors, "node", named.iter().copied());
        let mut marks = vec![false; count];
        let selected = selected.map_err(|error| ErrorKind::NoSuchNode.because(error))?;
        selected.into_iter().for_each(|index| marks[index as usize] = true);
        Ok(marks)
    };
    let (mut is_wanted, mut is_ignored, mut first) =
        (marks(&options.nodes)?, marks(&options.ignored_nodes)?, 0);
    let of_file = |(count, nodes): &Listing| {
        let mut is_hidden = vec![false; *count];
        for &Listed { node, parent, .. } in nodes {
            let (own, parent) = (first + node, first + parent.unwrap_or(node));
            is_wanted[own] |= is_wanted[parent];
            is_ignored[own] |= is_ignored[parent];
            is_hidden[node] = is_ignored[own] || !(is_wanted[own] || options.nodes.is_empty());
        }
        first += count;
        is_hidden
    };
    Ok(files.iter().map(of_file).collect())
}
