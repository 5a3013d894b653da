//! One primitive: what it will cost, and its posed triangles.

use glam::DVec3;
use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use raykiln_cache_format::Key;

use super::attributes::Attributes;
use super::document::Primitive;
use super::draco;
use super::pose::Pose;
use super::reader::Reader;
use super::shading;
use super::topology::{Topology, used_vertices};
use super::vertices::Vertices;
use super::wanted::Wanted;
use crate::import::fault::{At, Result, refuse};
use crate::import::warnings::Warnings;
use crate::scene::Shading;

/// What a primitive or a morph target costs even when it is empty, since many poses may visit it.
const BOOKKEEPING_BYTES: usize = 32;

pub struct Geometry<Vertex> {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub shading: Shading,
}

/// A primitive with triangles, paid for and ready to decode.
pub struct PrimitivePlan<'a> {
    pub primitive: &'a Primitive,
    topology: Topology,
    draco: Option<draco::Stream<'a>>,
    wanted: Wanted,
    /// The targets that have a weight, and that weight.
    morphs: Vec<(&'a Attributes, f64)>,
    /// How many pairs of `JOINTS_n` and `WEIGHTS_n` apply.
    joint_sets: usize,
}

impl<'a> PrimitivePlan<'a> {
    /// `None` for a primitive that viewers draw no surface for.
    pub fn new(
        reader: &'a Reader,
        primitive: &'a Primitive,
        pose: &Pose,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>> {
        reader.budget.spend(1 + primitive.targets.len(), BOOKKEEPING_BYTES)?;
        let Some(topology) = Topology::of(primitive) else {
            match primitive.mode {
                Checked::Invalid => refuse!(Invalid, "the mode is not one that glTF 2.0 defines"),
                Checked::Valid(Mode::Points) => warnings.point_primitives += 1,
                Checked::Valid(_) => warnings.line_primitives += 1,
            }
            return Ok(None);
        };
        let Some(positions) = primitive.attributes.get(&Semantic::Positions) else {
            warnings.primitives_without_positions += 1;
            return Ok(None);
        };
        primitive
            .material
            .map(|material| reader.document.materials.item("materials", material))
            .transpose()?;

        let points = reader.count(positions).at("POSITION")?;
        let indices = primitive.indices.map_or(Ok(points), |indices| reader.count(indices)).at("indices")?;
        let faces = topology.triangle_count(indices);
        warnings.unfinished_lists += usize::from(topology == Topology::List && indices % 3 != 0);
        let is_blank = primitive.draco().is_none() && !reader.document.accessors[positions.0].has_data();
        warnings.blank_primitives += usize::from(is_blank);

        let weighted = primitive.targets.iter().zip(pose.weights).filter(|&(_, &weight)| weight != 0.0);
        let wanted = reader.looks.wanted(primitive);
        let is_used = |target: &Attributes| morphable(wanted).any(|semantic| target.get(&semantic).is_some());
        let morphs = Vec::from_iter(weighted.map(|(it, &weight)| (it, weight)).filter(|(it, _)| is_used(it)));
        let has_joints = |&set: &u32| primitive.attributes.get(&Semantic::Joints(set)).is_some();
        let joint_sets = if pose.skin.is_some() { (0..).take_while(has_joints).count() } else { 0 };

        // Each morph target and set of joints is one more pass over the vertices.
        let vertex_bytes = (size_of::<[f32; 3]>() + wanted.bytes()) * points.min(3 * faces);
        reader.budget.spend(1 + morphs.len() + joint_sets, vertex_bytes + size_of::<Self>())?;
        reader.budget.spend(faces, size_of::<[u32; 3]>())?;
        let mut draco = None;
        if let Some(extension) = primitive.draco() {
            let stream = draco::Stream { bytes: reader.view(extension.buffer_view)?, faces, points };
            draco.insert(stream).reserve(&reader.budget)?;
        }
        Ok(Some(PrimitivePlan { primitive, topology, draco, wanted, morphs, joint_sets }))
    }

    /// A hash of all that [`decode`](Self::decode) reads, but a skin's joints.
    pub fn stored_key(&self, reader: &Reader) -> Option<Key> {
        let counts = [self.topology as usize, self.morphs.len(), self.joint_sets].map(|count| count as u64);
        let mut key = Key::builder("raykiln stored primitive").input(bytemuck::bytes_of(&counts));
        key = match (&self.draco, self.primitive.indices) {
            (Some(draco::Stream { bytes, faces, points }), _) => {
                key.input(format!("Draco {faces} {points}")).input(reader.hash(bytes)?.as_bytes())
            }
            (None, Some(indices)) => key.input(reader.accessor_key(indices, Type::Scalar)?.as_bytes()),
            (None, None) => key.input("no indices"),
        };
        let sets =
            (0..self.joint_sets as u32).flat_map(|set| [Semantic::Joints(set), Semantic::Weights(set)]);
        let shading =
            self.wanted.semantics().map(|it| it.filter(|it| self.primitive.attributes.get(it).is_some()));
        key = key.input(shading.each_ref().map(|it| u8::from(it.is_some())));
        key = key.input([u8::from(self.wanted.transmission_texcoords.is_some())]);
        let own = || [Semantic::Positions].into_iter().chain(shading.iter().flatten().cloned());
        for semantic in sets.chain(own()) {
            let accessor = self.primitive.attributes.get(&semantic)?;
            let shape = reader.shape_of(&semantic, accessor);
            key = match self.primitive.draco().map(|extension| extension.attributes.get(&semantic)) {
                Some(Some(id)) => {
                    key.input(bytemuck::bytes_of(&(reader.format(accessor, shape).ok()?.words(id.0))))
                }
                Some(None) if !reader.document.accessors.get(accessor)?.has_data() => return None,
                _ => key.input(reader.accessor_key(accessor, shape)?.as_bytes()),
            };
        }
        for &(target, weight) in &self.morphs {
            key = key.input(weight.to_le_bytes());
            for semantic in own() {
                key = match target.get(&semantic) {
                    Some(it) => {
                        key.input(reader.accessor_key(it, reader.shape_of(&semantic, it))?.as_bytes())
                    }
                    None => key.input("not morphed"),
                };
            }
        }
        Some(key.finish())
    }

    /// `store` turns each posed position into a vertex of the precision that the caller needs.
    pub fn decode<Vertex>(
        &self,
        reader: &Reader,
        pose: &Pose,
        store: impl Fn(DVec3) -> Vertex,
    ) -> Result<Geometry<Vertex>> {
        let draco = self.draco.as_ref().map(|stream| stream.decode(&reader.budget)).transpose()?;
        let source =
            Vertices { reader, primitive: self.primitive, draco: draco.as_ref(), morphs: &self.morphs };
        let positions = source.attribute(&Semantic::Positions)?;
        let mut triangles = match (&draco, self.primitive.indices) {
            (Some(draco), _) => draco.triangles(),
            (None, Some(accessor)) => {
                let indices = reader.accessor(accessor, Type::Scalar).and_then(|all| all.to_indices());
                self.topology.triangles(indices.at("indices")?)
            }
            (None, None) => self.topology.triangles((0..positions.len() as u32).collect()),
        };
        let used = used_vertices(&mut triangles, positions.len())?;
        let count = positions.len();
        if draco.is_some() {
            // The plan went by the accessors' counts, which Draco data is not held to.
            let passes = self.morphs.len() + 2 * self.joint_sets;
            reader.budget.spend(passes, count * (size_of::<[f32; 4]>() + self.wanted.bytes()))?;
        }
        let influences = source.influences(self.joint_sets, count)?;
        let skin = pose.skin.as_ref().map(|skin| (skin, &influences[..]));
        let vertices = if self.morphs.is_empty() && skin.is_none() {
            used.clone().map(|vertex| store(positions.get(vertex).into())).collect()
        } else {
            let morphed = source.morphed(&Semantic::Positions, positions, count)?;
            let posed = |vertex| match (morphed.get(vertex).truncate(), skin) {
                (position, None) => Ok(store(position)),
                (position, Some((skin, influences))) => skin.apply(position, vertex, influences).map(&store),
            };
            used.clone().map(posed).collect::<Result<_>>()?
        };
        Ok(Geometry {
            vertices,
            triangles,
            shading: shading::decode(&source, self.wanted, (used, count), skin)?,
        })
    }
}

/// The attributes that a morph target may move.
fn morphable(wanted: Wanted) -> impl Iterator<Item = Semantic> {
    wanted.semantics().into_iter().flatten().chain([Semantic::Positions])
}
