//! Each whole placement of a GAS, with its box in the scene.

use glam::{DAffine3, DVec3, Vec3, Vec3A};
use raykiln_cache_format::Part;
use raykiln_cache_format::parts::packs::Extent;
use raykiln_cache_format::parts::scene::{Gas, VERTICES};
use raykiln_cache_format::parts::tree::{LISTED, Placement, Remainder, Vertex};
use raykiln_kernels::build::Bounds;
use rayon::prelude::*;

use super::arrangement::Arrangement;
use super::geometry::Group;
use super::patches::finite_bounds;
use crate::Error;
use crate::scene::{MAX_COORDINATE, is_finite};

/// Boxes are exact as long as that takes no more transforms than this, or than two for each stored vertex.
/// Beyond it they are made from boxes around runs of vertices.
const TRANSFORM_BUDGET: usize = 1 << 24;

/// How many a thread transforms at a time.
const RUN: usize = 1 << 12;

/// A translation may be off by this part of its placement's size, as the vertices are, up to a micrometre.
const NEGLIGIBLE: f64 = 1.0 / (1 << 24) as f64;

/// A GAS, and the pack that holds it.
pub struct PackedGas<'a> {
    pub pack: &'a Part,
    /// Where it lies in that, and where among all packs.
    pub local: Gas,
    pub joined: Gas,
    pub extent: Extent,
}

#[derive(Default)]
pub struct Placed {
    pub placements: Vec<Placement>,
    /// One for each, unless the scene needs none.
    pub remainders: Vec<Remainder>,
    pub members: Vec<u32>,
    pub boxes: Vec<Bounds>,
    /// Of the whole scene, with the triangles that have no area.
    pub bounds: Bounds<DVec3>,
}

impl Placed {
    /// There is a GAS for each of the arrangement's groups.
    pub fn new<'a>(arrangement: &'a Arrangement, gases: &[PackedGas]) -> Result<Placed, Error> {
        let groups = || arrangement.groups.par_iter().zip(gases);
        let vertex_count = |gas: &PackedGas| gas.local.vertices.count as usize;
        let transforms: usize = groups()
            .map(|(group, gas)| group.instances.len() / group.members.len() * vertex_count(gas))
            .sum();
        let stored: usize = gases.iter().map(vertex_count).sum();
        let run_length = transforms.div_ceil(TRANSFORM_BUDGET.max(2 * stored)).max(1);

        let locate = |(group, gas): (&'a Group, &PackedGas)| {
            let transform =
                |instance: u32| Some(arrangement.targets[instance as usize]?.pivoted(gas.local.pivot));
            let is_turned =
                |&instance: &u32| transform(instance).is_some_and(|it| upright_box(gas, &it).is_none());
            let vertices = group
                .instances
                .iter()
                .step_by(group.members.len())
                .any(is_turned)
                .then(|| gas.pack.records(&VERTICES))
                .transpose()?;
            let hull =
                Hull::new(vertices.as_ref().map_or(&[], |all| &all[gas.local.vertices.range()]), run_length);
            let located = group.instances.par_chunks(group.members.len()).filter_map(|instances| {
                let transform = transform(instances[0])?;
                let bounds = upright_box(gas, &transform).unwrap_or_else(|| hull.transformed(&transform));
                let is_in_range =
                    bounds != Bounds::EMPTY && is_finite(transform.translation.as_vec3().into());
                is_in_range.then_some((transform, instances, bounds))
            });
            Ok(located.collect())
        };
        let located: Vec<Vec<_>> = groups().map(locate).collect::<Result<_, Error>>()?;

        let mut placed = Placed::default();
        let mut needs_remainders = false;
        for (own, PackedGas { joined, .. }) in located.into_iter().zip(gases) {
            for (transform, instances, bounds) in own {
                placed.bounds = placed.bounds.union(bounds);
                if joined.nodes.count > 0 {
                    let rounded = transform.translation.as_vec3a();
                    let remainder = transform.translation - rounded.as_dvec3();
                    needs_remainders |=
                        remainder.abs().max_element() > NEGLIGIBLE * bounds.extent().max_element().min(16.0);
                    let instance = placed.stand_in_for(instances);
                    placed.placements.push(placement(&transform, instance, joined));
                    placed
                        .remainders
                        .push(Remainder { translation: remainder.as_vec3().into(), reserved: 0 });
                    placed.boxes.push(rounded_outwards(bounds, rounded));
                }
            }
        }
        placed.remainders.retain(|_| needs_remainders);
        Ok(placed)
    }

    /// What leads from each member of a GAS to its instance.
    fn stand_in_for(&mut self, instances: &[u32]) -> u32 {
        if instances.is_sorted_by(|&a, &b| a + 1 == b) {
            return instances[0];
        }
        self.members.extend(instances);
        LISTED | (self.members.len() - instances.len()) as u32
    }
}

fn placement(transform: &DAffine3, instance: u32, gas: &Gas) -> Placement {
    Placement {
        to_object: transform.matrix3.inverse().transpose().as_mat3().to_cols_array_2d(),
        translation: transform.translation.as_vec3().into(),
        root: gas.nodes.first,
        first_pair: gas.pairs.first,
        first_vertex: gas.vertices.first,
        instance,
    }
}

/// The exact box of a GAS from its own, where a transform takes axes to axes and nothing overflows.
fn upright_box(gas: &PackedGas, transform: &DAffine3) -> Option<Bounds<DVec3>> {
    let rows = transform.matrix3.transpose().to_cols_array_2d();
    let is_upright = rows.iter().all(|row| row.iter().filter(|&&x| x != 0.0).count() == 1);
    let own = gas.extent.bounds.map(|corner| Vec3::from(corner).as_dvec3());
    let [a, b] = own.map(|corner| transform.transform_point3(corner));
    let is_in_range = a.abs().max(b.abs()).cmple(DVec3::splat(MAX_COORDINATE.into())).all();
    (is_upright && own[0].cmple(own[1]).all() && is_in_range)
        .then(|| Bounds { low: a.min(b), high: a.max(b) })
}

/// What holds every finite vertex of a GAS.
enum Hull<'a> {
    Vertices(&'a [Vertex]),
    /// Neighbours in the list lie close together.
    Runs(Vec<Bounds>),
}

impl<'a> Hull<'a> {
    fn new(vertices: &'a [Vertex], run_length: usize) -> Self {
        if run_length == 1 && vertices.par_iter().with_min_len(RUN).all(|vertex| is_finite(vertex.position)) {
            return Hull::Vertices(vertices);
        }
        let around = |run: &[Vertex]| finite_bounds(run.iter().map(|vertex| vertex.position));
        // Filtering while collecting would take an extra copy.
        let mut boxes: Vec<Bounds> = vertices.par_chunks(run_length).with_min_len(RUN).map(around).collect();
        boxes.retain(|&bounds| bounds != Bounds::EMPTY);
        Hull::Runs(boxes)
    }

    /// What overflows is left out, so that it hides nothing else.
    fn transformed(&self, transform: &DAffine3) -> Bounds<DVec3> {
        let limit = DVec3::splat(MAX_COORDINATE.into());
        let in_range = |Bounds { low, high }: Bounds<DVec3>| {
            let (low, high) = (low.max(-limit), high.min(limit));
            if low.cmple(high).all() { Bounds { low, high } } else { Bounds::EMPTY }
        };
        let of_vertex = |vertex: &Vertex| {
            let point = transform.transform_point3(Vec3::from(vertex.position).as_dvec3());
            Bounds { low: point, high: point }
        };
        match self {
            Hull::Runs(boxes) => {
                around_all(boxes, |&own| in_range(Bounds::<DVec3>::from(own).transformed(transform)))
            }
            Hull::Vertices(vertices) => match around_all(vertices, of_vertex) {
                all if all == in_range(all) => all,
                _ => around_all(vertices, |vertex| in_range(of_vertex(vertex))),
            },
        }
    }
}

fn around_all<T: Sync>(items: &[T], bounds: impl Fn(&T) -> Bounds<DVec3> + Sync) -> Bounds<DVec3> {
    let around = |run: &[T]| run.iter().map(&bounds).fold(Bounds::EMPTY, Bounds::union);
    items.par_chunks(RUN).map(around).reduce(|| Bounds::EMPTY, Bounds::union)
}

/// Rays see the GAS through a rounded transform, which moves it by a few roundings of its translation and of its
/// distance from there.
pub fn rounded_outwards(bounds: Bounds<DVec3>, translation: Vec3A) -> Bounds {
    let (low, high) = (bounds.low.as_vec3a(), bounds.high.as_vec3a());
    let distance = (low - translation).abs().max((high - translation).abs()).max_element();
    let slack = (translation.abs() + 4.0 * distance) * f32::EPSILON;
    Bounds { low: low - slack, high: high + slack }
}
