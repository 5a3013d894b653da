//! A bundle's meshes, and the space that each takes.

use std::cmp::Reverse;

use indicatif::HumanCount;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{Gas, NONE};
use raykiln_cache_format::parts::tree::{Node, Pair, TriangleTag, Vertex};
use raykiln_loader::{Bundle, Catalog, MeshInfo};
use serde_json::{Value, json};

use super::sah::Costs;
use crate::cli::output::{inert, size};

/// How many of the largest are listed for people. JSON has them all.
const SHOWN: usize = 20;

pub struct MeshRow<'a> {
    index: u32,
    info: MeshInfo<'a>,
    instances: u64,
    /// Its share of its GAS, by triangles, and that of the copies that are traced for it. Identical meshes each count theirs.
    bytes: u64,
    gas_cost: Option<f64>,
}

pub fn rows<'a>(bundle: &Bundle, catalog: &'a Catalog, costs: &Costs) -> anyhow::Result<Vec<MeshRow<'a>>> {
    let view = SceneView::open(bundle.scene())?;
    let mut triangles = vec![0.0; view.gases.len()];
    view.geometries
        .iter()
        .for_each(|geometry| triangles[geometry.gas as usize] += f64::from(geometry.triangles));
    let share = |geometry: u32| {
        let own = view.geometries[geometry as usize];
        (bytes_of(&view.gases[own.gas as usize]) as f64 * f64::from(own.triangles)
            / triangles[own.gas as usize]) as u64
    };
    let row = |index| {
        let (info, bytes) = (catalog.mesh(index)?, share(view.meshes[index as usize].geometry));
        Some(MeshRow {
            index,
            info,
            instances: 0,
            bytes,
            gas_cost: costs.gases.get(info.gas as usize).copied(),
        })
    };
    let mut rows: Vec<MeshRow> = (0..catalog.mesh_count()).map_while(row).collect();
    view.instances.iter().for_each(|instance| rows[instance.mesh as usize].instances += 1);
    let mut seen = foldhash::HashSet::default();
    for copy in view.substitutes.iter().filter(|copy| copy.geometry != NONE && seen.insert(copy.geometry)) {
        view.instances
            .get(copy.instance as usize)
            .inspect(|it| rows[it.mesh as usize].bytes += share(copy.geometry));
    }
    Ok(rows)
}

fn bytes_of(gas: &Gas) -> usize {
    gas.nodes.range().len() * size_of::<Node>()
        + gas.pairs.range().len() * size_of::<(Pair, [TriangleTag; 2])>()
        + gas.vertices.range().len() * size_of::<Vertex>()
}

impl MeshRow<'_> {
    pub fn json(&self) -> Value {
        json!({
            "name": self.info.name,
            "gltf_mesh": self.info.gltf_mesh,
            "triangles": self.info.triangles,
            "instances": self.instances,
            "bytes": self.bytes,
            "gas": self.info.gas,
            "sah_cost": self.gas_cost,
        })
    }
}

pub fn describe(rows: &[MeshRow], lines: &mut Vec<String>) {
    let mut largest = Vec::from_iter(rows);
    largest.sort_by_key(|row| Reverse(row.bytes));
    lines.push("\n  mesh       size   triangles  instances    GAS  SAH cost  name".into());
    for MeshRow { index, info, instances, bytes, gas_cost } in largest.iter().take(SHOWN) {
        let [triangles, instances] = [info.triangles.into(), *instances].map(|n| HumanCount(n).to_string());
        let (bytes, gas, cost, name) =
            (size(*bytes), info.gas, gas_cost.unwrap_or_default(), inert(info.name));
        lines.push(format!(
            "{index:>6} {bytes:>10} {triangles:>11} {instances:>10} {gas:>6} {cost:>9.1}  {name}"
        ));
    }
    if largest.len() > SHOWN {
        lines.push(format!("and {} more, which --json lists", largest.len() - SHOWN));
    }
}
