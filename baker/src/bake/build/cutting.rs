//! Cuts a large group of meshes into cells, so that an edit builds one cell and not all.
//!
//! Overlapping GASes are slow, so a cut is made only where few triangles reach across it. Its axis and its plane are rounded
//! coarsely, so that an edit seldom moves them.

use glam::DVec3;
use raykiln_kernels::build::Bounds;

use super::geometry::{Geometry, Group, power_of_two_in};

/// A smaller group is soon built again, and one GAS is the fastest to trace.
const LEAST_TRIANGLES: u64 = 1 << 18;
/// A mesh reaches across a cut by more than this part of the spread of the centres; and this part of the triangles may.
const SLACK: f64 = 1.0 / 8.0;

#[derive(Clone, Copy)]
struct Mesh {
    geometry: u32,
    instance: u32,
    triangles: u64,
    bounds: Bounds<DVec3>,
}

fn triangles(meshes: &[Mesh]) -> u64 {
    meshes.iter().map(|mesh| mesh.triangles).sum()
}

/// Into groups of at most `limit` triangles, as far as that is harmless.
pub fn cut(group: Group, geometries: &[Geometry], limit: u64) -> Vec<Group> {
    let total = group.triangles(geometries);
    if group.members.len() == 1 || total <= LEAST_TRIANGLES {
        return vec![group];
    }
    let (mut rest, mut sprawling, mut cells) = (vec![Vec::new()], Vec::new(), Vec::new());
    for (&geometry, &instance) in group.members.iter().zip(&group.instances) {
        let outline = &geometries[geometry as usize].outline;
        let mesh = Mesh {
            geometry,
            instance,
            triangles: outline.triangles.into(),
            bounds: outline.bounds().unwrap_or_default(),
        };
        if outline.bounds().is_some() { &mut rest[0] } else { &mut sprawling }.push(mesh);
    }
    while let Some(meshes) = rest.pop() {
        match (triangles(&meshes) > limit).then(|| halves(&meshes)).flatten() {
            Some([low, high, wider]) => {
                rest.extend([low, high]);
                sprawling.extend(wider);
            }
            None => cells.push(meshes),
        }
    }
    sprawling.sort_unstable_by_key(|mesh| mesh.instance);
    cells.push(sprawling);
    // To cut off a few strays would gain nothing.
    if cells.iter().any(|cell| triangles(cell) > total / 2) {
        return vec![group];
    }
    let regroup = |cell: Vec<Mesh>| {
        let (first, others) = cell.split_first()?;
        let mut group = Group::of(first.geometry, vec![first.instance]);
        others.iter().for_each(|mesh| group.add(mesh.geometry, mesh.instance));
        Some(group)
    };
    cells.into_iter().filter_map(regroup).collect()
}

/// The meshes on either side of a plane, and those that are wider than both sides together.
fn halves(meshes: &[Mesh]) -> Option<[Vec<Mesh>; 3]> {
    let point = |mesh: &Mesh| Bounds { low: mesh.bounds.centre(), high: mesh.bounds.centre() };
    let centres = meshes.iter().map(point).reduce(Bounds::union)?;
    let axis = centres.extent().map(power_of_two_in).max_position();
    let spread = Some(centres.extent()[axis]).filter(|&spread| spread > 0.0)?;
    let plane = roundest(centres.low[axis] + spread / 4.0, centres.high[axis] - spread / 4.0);

    let centre = |mesh: &Mesh| mesh.bounds.centre()[axis];
    let below = meshes.iter().map(centre).filter(|&centre| centre < plane).reduce(f64::max)?;
    let border =
        below.midpoint(meshes.iter().map(centre).filter(|&centre| centre >= plane).reduce(f64::min)?);
    let (mut sides, mut across) = (<[Vec<Mesh>; 3]>::default(), 0);
    for mesh in meshes {
        let (low, high) = (mesh.bounds.low[axis], mesh.bounds.high[axis]);
        let reaches = (border - low).min(high - border) > SLACK * spread;
        across += if reaches { mesh.triangles } else { 0 };
        sides[if reaches && high - low > spread { 2 } else { usize::from(centre(mesh) >= plane) }]
            .push(*mesh);
    }
    (across as f64 <= SLACK * triangles(meshes) as f64).then_some(sides)
}

/// The number in a range that is a multiple of the largest power of two.
fn roundest(low: f64, high: f64) -> f64 {
    let steps = std::iter::successors(Some(2.0 * power_of_two_in(low.abs().max(high.abs()))), |step| {
        Some(step / 2.0)
    });
    steps
        .take_while(|&step| step > 0.0)
        .map(|step| (low / step).ceil() * step)
        .find(|&x| x <= high)
        .unwrap_or(high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_the_roundest_number_in_its_range() {
        let planes = [(-3.0, 900.0), (5.0, 9.0), (9.0, 15.0), (-15.0, -9.0), (0.3, 0.4), (7.25, 7.25)];
        assert_eq!(planes.map(|(low, high)| roundest(low, high)), [0.0, 8.0, 12.0, -12.0, 0.375, 7.25]);
    }
}
