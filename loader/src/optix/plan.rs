//! A scene as OptiX is given it: the same GASes and placements as our own BVH has. No GPU is involved.
//!
//! A GAS is cut into pieces wherever a mesh or a glTF primitive begins. Each piece is one build input, and so has
//! hit records of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use raykiln_cache_format::{Part, Records, Section, SectionFormat};
use raykiln_kernels::layout::{Placement, Remainder};
use rayon::prelude::*;

use super::{limits, seams};
use crate::format::{self, NONE, Run};
use crate::{Error, MappedBvh, Triangles, geometry};

pub const VERTICES: SectionFormat<[f32; 3]> = SectionFormat::required("vertices", 1);
/// What the structures are built from, where that is not the vertices themselves.
pub const WIDENED: SectionFormat<[f32; 3]> = SectionFormat::required("widened", 1);
pub const INDICES: SectionFormat<[u32; 3]> = SectionFormat::required("indices", 1);
pub const PIECES: SectionFormat<Piece> = SectionFormat::required("pieces", 1);
/// The pieces of each of the scene's GASes. One that no ray can hit has none.
pub const GASES: SectionFormat<Run> = SectionFormat::required("gases", 1);
pub const SURFACES: SectionFormat<Surface> = SectionFormat::required("surfaces", 1);
pub const INSTANCES: SectionFormat<Instance> = SectionFormat::required("instances", 1);
/// Our own record of each instance, from which normals come out as on the other back ends.
pub const PLACEMENTS: SectionFormat<Placement> = SectionFormat::required("placements", 1);
pub const REMAINDERS: SectionFormat<Remainder> = SectionFormat::required("remainders", 1);
/// No triangle is longer along an axis, as it is placed.
pub const LONGEST_EDGE: SectionFormat<f32> = SectionFormat::required("longest-edge", 1);

/// Consecutive triangles of one geometry.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Piece {
    /// The whole geometry's.
    pub vertices: Run,
    /// Where the geometry's triangles begin among all.
    pub first_index: u32,
    /// Counted from there.
    pub triangles: Run,
}

/// A piece as one mesh sees it: a [`HitRecord`](super::HitRecord), before there are addresses.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Surface {
    pub piece: u32,
    pub instance_offset: u32,
    pub mesh: u32,
    pub primitive: u32,
    pub material: u32,
    pub first_triangle: u32,
    pub gas: u32,
}

/// One instance of the IAS.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    /// The rows of the matrix from its GAS's space to the scene's, less the origin.
    pub transform: [[f32; 4]; 3],
    /// OptiX's instance id: a hit's `instance`, less its record's `instance_offset`.
    pub id: u32,
    /// The GAS that it places.
    pub gas: u32,
    /// Where its records begin among [`Scene::hit_records`](super::Scene::hit_records).
    pub first_record: u32,
}

/// The sections above, for a scene part.
pub fn sections(scene: &Part) -> Result<Vec<Section>, Error> {
    let (mapped, gases) = (MappedBvh::verified(scene)?, scene.records(&format::GASES)?);
    let bvh = mapped.bvh();
    let roots = BTreeSet::from_iter(bvh.placements.iter().map(|placement| placement.root));
    let is_placed = |gas: &&format::Gas| roots.contains(&gas.nodes.first);
    gases
        .par_iter()
        .filter(is_placed)
        .map(|gas| &bvh.nodes[gas.nodes.range()])
        .chain([bvh.ias])
        .try_for_each(limits::check_tree)?;
    let source = Source {
        geometries: scene.records(&format::GEOMETRIES)?,
        meshes: scene.records(&format::MESHES)?,
        instances: scene.records(&format::INSTANCES)?,
        substitutes: scene.records(&format::SUBSTITUTES)?,
        primitives: scene.records(&format::PRIMITIVES)?,
        placements: scene.records(&format::PLACEMENTS)?,
        remainders: scene.records_if_any(&format::REMAINDERS)?,
        gas_count: scene.records(&format::GASES)?.len(),
        traced: geometry::traced_geometries(scene)?,
    };
    let plan = source.plan().ok_or_else(|| scene.malformed("its instances do not fit its meshes"))?;
    let has_seams = plan.instances.len() > 1 || plan.indices.iter().any(|[a, b, _]| a == b);
    Ok(vec![
        Section::new(&WIDENED, if has_seams { plan.widened() } else { Vec::new() }),
        Section::new(&LONGEST_EDGE, vec![plan.longest_edge()]),
        Section::new(&REMAINDERS, plan.remainders),
        Section::new(&GASES, plan.gases),
        Section::new(&PIECES, plan.pieces),
        Section::new(&SURFACES, plan.surfaces),
        Section::new(&INSTANCES, plan.instances),
        Section::new(&PLACEMENTS, plan.placements),
        Section::new(&VERTICES, plan.vertices),
        Section::new(&INDICES, plan.indices),
    ])
}

struct Source {
    geometries: Records<format::Geometry>,
    meshes: Records<format::Mesh>,
    instances: Records<format::Instance>,
    substitutes: Records<format::Substitute>,
    primitives: Records<format::Primitive>,
    placements: Records<Placement>,
    remainders: Records<Remainder>,
    gas_count: usize,
    traced: Vec<Option<geometry::Traced>>,
}

#[derive(Default)]
struct Plan {
    vertices: Vec<[f32; 3]>,
    indices: Vec<[u32; 3]>,
    pieces: Vec<Piece>,
    gases: Vec<Run>,
    surfaces: Vec<Surface>,
    instances: Vec<Instance>,
    placements: Vec<Placement>,
    remainders: Vec<Remainder>,
}

impl Plan {
    /// Where a GAS's vertices are, and its triangles as indices into those.
    fn triangles_of(&self, gas: Run) -> (Range<usize>, impl Iterator<Item = [usize; 3]> + Clone) {
        let pieces = &self.pieces[gas.range()];
        let ends = pieces.first().zip(pieces.last());
        let vertices =
            ends.map_or(0..0, |(first, last)| first.vertices.first as usize..last.vertices.range().end);
        let start = vertices.start;
        let of_piece = move |piece: &Piece| {
            let first = piece.vertices.first as usize - start;
            let own = &self.indices[piece.first_index as usize..][piece.triangles.range()];
            own.iter().map(move |corners| corners.map(|corner| first + corner as usize))
        };
        (vertices, pieces.iter().flat_map(of_piece))
    }

    fn widened(&self) -> Vec<[f32; 3]> {
        let mut distances = vec![Vec3::ZERO; self.gases.len()];
        for (instance, placement) in self.instances.iter().zip(&self.placements) {
            let rows = Mat3::from_cols_array_2d(&placement.to_object).transpose();
            let furthest = &mut distances[instance.gas as usize];
            *furthest = furthest.max(rows.abs() * Vec3::from(placement.translation).abs());
        }
        let of_gas = |(&gas, distance)| {
            let (vertices, triangles) = self.triangles_of(gas);
            seams::widened(&self.vertices[vertices], triangles, distance)
        };
        self.gases.par_iter().zip(distances).flat_map_iter(of_gas).collect()
    }

    fn longest_edge(&self) -> f32 {
        let of_gas = |&gas: &Run| {
            let (vertices, triangles) = self.triangles_of(gas);
            let corners = triangles
                .map(|corners| corners.map(|index| Vec3::from(self.vertices[vertices.start + index])));
            corners.fold(Vec3::ZERO, |longest, [a, b, c]| longest.max(a.max(b).max(c) - a.min(b).min(c)))
        };
        let own: Vec<Vec3> = self.gases.par_iter().map(of_gas).collect();
        let placed = |instance: &Instance| {
            instance.transform.map(|row| Vec3::from_slice(&row).abs().dot(own[instance.gas as usize]))
        };
        self.instances.iter().flat_map(placed).fold(0.0, f32::max)
    }
}

/// A geometry of a GAS, as the mesh that one placement shows it for.
struct Member<'a> {
    geometry: usize,
    instance_offset: u32,
    mesh: u32,
    primitives: &'a [format::Primitive],
}

/// A GAS, and the mesh of an instance that places it. Meshes with the same triangles may differ in their materials.
type Look = (u32, u32);

impl Source {
    fn plan(&self) -> Option<Plan> {
        let mut order = Vec::from_iter(0..self.placements.len());
        order.sort_by_key(|&index| self.placements[index].instance);
        order.dedup_by_key(|index| self.placements[*index].instance);
        let mut plan = Plan {
            placements: order.iter().map(|&index| self.placements[index]).collect(),
            remainders: order.iter().filter_map(|&index| self.remainders.get(index).copied()).collect(),
            ..Plan::default()
        };

        let mut looks: BTreeMap<Look, Vec<Member>> = BTreeMap::new();
        for placement in &plan.placements {
            let instance = self.instance(placement.instance)?;
            if let std::collections::btree_map::Entry::Vacant(look) = looks.entry(self.look(&instance)) {
                look.insert(self.members(&instance)?);
            }
            plan.instances.push(instance);
        }

        let pieces_of_geometry = self.cut(looks.values().flatten(), &mut plan)?;
        let mut first_records = BTreeMap::new();
        for (&look, members) in &looks {
            first_records.insert(look, plan.surfaces.len() as u32);
            for member in members {
                let surface = |piece: usize| member.surface(look.0, piece, &plan.pieces[piece]);
                plan.surfaces.extend(pieces_of_geometry[member.geometry].range().map(surface));
            }
        }
        for instance in &mut plan.instances {
            instance.first_record = first_records[&self.look(instance)];
        }
        Some(plan)
    }

    /// What is traced for one of the source's instances.
    fn instance(&self, id: u32) -> Option<Instance> {
        let format::Instance { translation, linear, mesh, .. } = *self.instances.get(id as usize)?;
        let (geometry, linear, translation) =
            match self.substitutes.binary_search_by_key(&id, |substitute| substitute.instance) {
                Ok(index) => {
                    let format::Substitute { geometry, translation, x_sign, .. } = self.substitutes[index];
                    (geometry, [[x_sign, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation)
                }
                Err(_) => (self.meshes.get(mesh as usize)?.geometry, linear, translation.map(|x| x as f32)),
            };
        let row = |axis: usize| [linear[axis][0], linear[axis][1], linear[axis][2], translation[axis]];
        let gas = self.geometries.get(geometry as usize)?.gas;
        Some(Instance { transform: [0, 1, 2].map(row), id, gas, first_record: 0 })
    }

    fn look(&self, instance: &Instance) -> Look {
        (instance.gas, self.instances[instance.id as usize].mesh)
    }

    /// The geometries of an instance's GAS that can be hit. There is at least one.
    fn members(&self, instance: &Instance) -> Option<Vec<Member<'_>>> {
        let first = self.geometries.partition_point(|geometry| geometry.gas < instance.gas);
        let count =
            self.geometries[first..].iter().take_while(|geometry| geometry.gas == instance.gas).count();
        let traced =
            (first..first + count).filter_map(|index| Some((index, self.traced.get(index)?.as_ref()?)));
        let member = |(geometry, traced): (usize, &geometry::Traced)| {
            let mesh = self.instances.get(instance.id.checked_add(traced.member)? as usize)?.mesh;
            let primitives = self.primitives.get(self.meshes.get(mesh as usize)?.primitives.range());
            let primitives = primitives.unwrap_or_default();
            Some(Member { geometry, instance_offset: traced.member, mesh, primitives })
        };
        traced.map(member).collect::<Option<Vec<_>>>().filter(|members| !members.is_empty())
    }

    /// Adds the members' triangles, pieces and GASes to the plan, and returns the pieces of each geometry.
    fn cut<'a>(&self, members: impl Iterator<Item = &'a Member<'a>>, plan: &mut Plan) -> Option<Vec<Run>> {
        let mut cuts: BTreeMap<usize, BTreeSet<u32>> = BTreeMap::new();
        for member in members {
            let starts = member.primitives.iter().map(|primitive| primitive.first_triangle);
            cuts.entry(member.geometry).or_default().extend(starts);
        }

        plan.gases = vec![Run::default(); self.gas_count];
        let mut pieces_of_geometry = vec![Run::default(); self.geometries.len()];
        for (geometry, mut cuts) in cuts {
            let Triangles { vertices, indices } = &self.traced[geometry].as_ref()?.triangles;
            let vertices = Run::append(&mut plan.vertices, vertices.iter().copied());
            let all = Run::append(&mut plan.indices, indices.iter().copied());
            cuts.extend([0, all.count]);
            let ends = || cuts.range(..=all.count);
            let piece = |(&first, &end): (&u32, &u32)| Piece {
                vertices,
                first_index: all.first,
                triangles: Run { first, count: end - first },
            };
            let pieces = Run::append(&mut plan.pieces, ends().zip(ends().skip(1)).map(piece));
            pieces_of_geometry[geometry] = pieces;

            let gas = plan.gases.get_mut(self.geometries[geometry].gas as usize)?;
            *gas = if gas.count == 0 { pieces } else { Run { count: gas.count + pieces.count, ..*gas } };
        }
        Some(pieces_of_geometry)
    }
}

impl Member<'_> {
    fn surface(&self, gas: u32, index: usize, piece: &Piece) -> Surface {
        let begun = self.primitives.partition_point(|begun| begun.first_triangle <= piece.triangles.first);
        let primitive = self.primitives[..begun].last();
        Surface {
            piece: index as u32,
            instance_offset: self.instance_offset,
            mesh: self.mesh,
            primitive: primitive.map_or(NONE, |primitive| primitive.gltf_primitive),
            material: primitive.map_or(NONE, |primitive| primitive.material),
            first_triangle: primitive.map_or(0, |primitive| primitive.first_triangle),
            gas,
        }
    }
}
