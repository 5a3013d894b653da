//! The nodes and the materials, with the names and indices that filters take.

use indicatif::HumanCount;
use raykiln_loader::{Catalog, Error, MaterialInfo, NodeInfo};
use serde_json::{Value, json};

use crate::cli::output::inert;

/// How many of each are listed for people, unless they ask for all.
const SHOWN: usize = 20;
/// A deeper node has its depth written out, so that a long chain does not print a triangle of spaces.
const DEEPEST_INDENTED: u32 = 16;

#[derive(clap::Args, Clone, Copy)]
pub struct InFull {
    /// List every node, and not only the top of the hierarchy
    #[arg(long, requires = "sources")]
    nodes: bool,
    /// List every material, and not only the first
    #[arg(long, requires = "sources")]
    materials: bool,
}

/// Each list, or why a bundle of 0.1 lacks it.
pub struct Selectable<'a> {
    nodes: Result<Vec<NodeInfo<'a>>, String>,
    materials: Result<Vec<MaterialInfo<'a>>, String>,
    in_full: InFull,
}

impl<'a> Selectable<'a> {
    pub fn of(catalog: &'a Catalog, in_full: InFull) -> Result<Self, Error> {
        let (nodes, materials) = (unless_old(catalog.nodes())?, unless_old(catalog.materials())?);
        Ok(Selectable { nodes, materials, in_full })
    }

    pub fn nodes_json(&self) -> Value {
        let node = |&NodeInfo { index, name, parent, depth, instances, .. }| json!({ "index": index, "name": name, "parent": parent, "depth": depth, "instances": instances });
        self.nodes.as_ref().map_or(Value::Null, |nodes| nodes.iter().map(node).collect())
    }

    pub fn materials_json(&self) -> Value {
        let material = |&MaterialInfo { index, name, double_sided, .. }| json!({ "index": index, "name": name, "double_sided": double_sided });
        self.materials.as_ref().map_or(Value::Null, |materials| materials.iter().map(material).collect())
    }

    pub fn describe(&self, lines: &mut Vec<String>) {
        match &self.nodes {
            Ok(nodes) => describe_nodes(nodes, most(self.in_full.nodes), lines),
            Err(why) => lines.push(format!("\n{why}")),
        }
        match &self.materials {
            Ok(materials) => describe_materials(materials, most(self.in_full.materials), lines),
            Err(why) => lines.push(format!("\n{why}")),
        }
    }
}

fn unless_old<T>(list: Result<T, Error>) -> Result<Result<T, String>, Error> {
    match list {
        Err(error @ Error::OldBundle(_)) => Ok(Err(error.to_string())),
        other => other.map(Ok),
    }
}

fn most(is_in_full: bool) -> usize {
    if is_in_full { usize::MAX } else { SHOWN }
}

/// Those nearest the roots are shown, as they say most about the scene.
fn describe_nodes(nodes: &[NodeInfo], most: usize, lines: &mut Vec<String>) {
    let mut shown = Vec::from_iter(0..nodes.len());
    shown.sort_by_key(|&position| nodes[position].depth);
    shown.truncate(most);
    shown.sort_unstable();
    let row = |position: usize| {
        let NodeInfo { index, name, depth, instances, .. } = nodes[position];
        let indent = "  ".repeat(depth.min(DEEPEST_INDENTED) as usize);
        let level = if depth > DEEPEST_INDENTED { format!("(depth {depth}) ") } else { String::new() };
        let instances = HumanCount(instances.into()).to_string();
        format!("{:>8} {instances:>10}  {indent}{level}{}", format!("#{index}"), inert(name))
    };
    table("    node  instances  name", shown.into_iter().map(row), nodes.len(), "--nodes", lines);
}

fn describe_materials(materials: &[MaterialInfo], most: usize, lines: &mut Vec<String>) {
    let row = |&MaterialInfo { index, name, double_sided, .. }| {
        let sides = if double_sided { "double" } else { "single" };
        format!("{:>8} {sides:>10}  {}", format!("#{index}"), inert(name))
    };
    let rows = materials.iter().take(most).map(row);
    table("material      sided  name", rows, materials.len(), "--materials", lines);
}

fn table(
    heading: &str,
    rows: impl ExactSizeIterator<Item = String>,
    all: usize,
    option: &str,
    lines: &mut Vec<String>,
) {
    let left_out = all - rows.len();
    lines.extend((all > 0).then(|| format!("\n{heading}")));
    lines.extend(rows);
    lines.extend(
        (left_out > 0).then(|| format!("and {} more, which {option} lists", HumanCount(left_out as u64))),
    );
}
