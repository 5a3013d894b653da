//! The layout part: where a scene's GASes lie, and the tree over them.

use bytemuck::cast_slice;
use raykiln_cache_format::parts::packs::{self, BOUNDS, EXTENTS, LAYOUT, PACK_KEYS};
use raykiln_cache_format::parts::scene::{self, Gas, Geometry, NONE};
use raykiln_cache_format::parts::tree::{Bvh, Node, Placement, Remainder};
use raykiln_cache_format::{Key, Part, Section};
use raykiln_kernels::build::{Bounds, BuiltForest, Forest, Tree, cpu};

use super::arrangement::{Arrangement, REVISION};
use super::gas::{Primitives, check_pair_count};
use super::geometry::{Style, Traced};
use super::opening::{self, Piece};
use super::placing::{PackedGas, Placed, rounded_outwards};
use crate::Error;
use crate::scene::{Instance, Scene};

/// A layout whose IAS is still to be built.
pub struct Layout<'a> {
    scene: &'a Scene,
    arrangement: &'a Arrangement,
    gases: Vec<PackedGas<'a>>,
    geometries: Vec<Geometry>,
    placed: Placed,
    boxes: Primitives,
    trees: Vec<Tree>,
}

/// An IAS with its leaves.
struct Top {
    ias: Vec<Node>,
    placements: Vec<Placement>,
    remainders: Vec<Remainder>,
}

impl Top {
    fn new(forest: BuiltForest, leaves: &[Placement], remainders: &[Remainder]) -> Top {
        let order = || forest.leaves.iter().map(|&leaf| leaf as usize);
        let placements = order().map(|leaf| leaves[leaf]).collect();
        let remainders = order().filter_map(|leaf| remainders.get(leaf)).copied().collect();
        Top { ias: forest.nodes, placements, remainders }
    }
}

impl<'a> Layout<'a> {
    /// A hash of all that it is made from, which includes no name or material.
    pub fn key(scene: &Scene, arrangement: &Arrangement) -> Key {
        let mut words = Vec::new();
        for (&Instance { mesh, transform, source_node }, target) in
            scene.instances.iter().zip(&arrangement.targets)
        {
            words.extend(transform.to_cols_array().map(f64::to_bits));
            let ids = [mesh, source_node.unwrap_or(NONE), target.map_or(NONE, |target| target.geometry), 0];
            words.extend(bytemuck::cast::<_, [u64; 2]>(ids));
        }
        Key::builder("raykiln layout")
            .input(cast_slice(&[REVISION, arrangement.style as u32]))
            .input(cast_slice(&Vec::from_iter(arrangement.packs.iter().map(|pack| pack.key))))
            .input(cast_slice(&arrangement.geometry_of_mesh))
            .input(cast_slice(&Vec::from_iter(scene.meshes.iter().map(|mesh| mesh.centre))))
            .input(cast_slice(&words))
            .finish()
    }

    /// `packs` are the arrangement's. Their arrays are read only for instances that are turned or that overlap.
    pub fn new(scene: &'a Scene, arrangement: &'a Arrangement, packs: &'a [Part]) -> Result<Self, Error> {
        let (mut joined, mut gases, mut geometries) =
            (packs::joined_gases(packs)?.into_iter(), Vec::new(), Vec::new());
        for (pack, planned) in packs.iter().zip(&arrangement.packs) {
            let (own, extents, first) =
                (pack.records(&scene::GASES)?, pack.records(&EXTENTS)?, gases.len() as u32);
            let records = own.iter().zip(extents.iter()).zip(joined.by_ref().take(own.len()));
            gases.extend(records.map(|((&local, &extent), joined)| PackedGas {
                pack,
                local,
                joined,
                extent,
            }));
            let numbered =
                |geometry: &Geometry| Geometry { gas: first.saturating_add(geometry.gas), ..*geometry };
            geometries.extend(pack.records(&scene::GEOMETRIES)?.iter().map(numbered));
            if gases.len() != planned.groups.end {
                return Err(pack.malformed("it holds other GASes than its key says").into());
            }
        }
        // Spatial splits add about half as many leaves again.
        check_pair_count(
            packs.iter().map(|pack| pack.count(&scene::PAIRS)).sum::<usize>() * 2 / 3 + scene.instances.len(),
        )?;
        let placed = Placed::new(arrangement, &gases)?;
        let (boxes, trees) = Primitives::of_boxes(&placed.boxes);
        Ok(Layout { scene, arrangement, gases, geometries, placed, boxes, trees })
    }

    pub fn forest(&self) -> Forest<'_> {
        self.boxes.forest(&self.trees)
    }

    pub fn finish(self, key: Key, forest: BuiltForest) -> Result<Part, Error> {
        let Placed { placements, remainders, members, boxes, bounds } = &self.placed;
        let boxes = Vec::from_iter(forest.leaves.iter().map(|&leaf| boxes[leaf as usize]));
        let (top, gases) = (
            Top::new(forest, placements, remainders),
            Vec::from_iter(self.gases.iter().map(|gas| gas.joined)),
        );
        let is_deformable = self.arrangement.style == Style::Deformable;
        let (top, opened) = if is_deformable { (top, 0) } else { self.opened(top, &gases, &boxes)? };

        let mut sections = vec![
            Section::new(&PACK_KEYS, self.arrangement.packs.iter().map(|pack| pack.key).collect()),
            // Adding zero turns -0 into 0, which minima do not tell apart.
            Section::new(&BOUNDS, vec![[bounds.low, bounds.high].map(|corner| (corner + 0.0).into())]),
        ];
        sections.extend(self.instance_sections(&gases));
        sections.extend([
            Section::new(&scene::GEOMETRIES, self.geometries),
            Section::new(&scene::GASES, gases),
            Section::new(&scene::IAS, top.ias),
            Section::new(&scene::PLACEMENTS, top.placements),
        ]);
        sections
            .extend((!top.remainders.is_empty()).then(|| Section::new(&scene::REMAINDERS, top.remainders)));
        sections.extend((!members.is_empty()).then(|| Section::new(&scene::MEMBERS, members.clone())));
        sections.extend((opened > 0).then(|| Section::new(&scene::OPENED, vec![opened])));
        let centres = || self.scene.meshes.iter().map(|mesh| mesh.centre).collect();
        sections.extend(is_deformable.then(|| Section::new(&scene::CENTRES, centres())));
        Ok(Part::new(LAYOUT, key, sections))
    }

    /// The IAS once overlapping instances have been opened, and how many were. `boxes` are those of its placements.
    fn opened(&self, top: Top, gases: &[Gas], boxes: &[Bounds]) -> Result<(Top, u64), Error> {
        let Top { ias, placements, remainders } = &top;
        let pieces = opening::pieces(
            &Bvh { ias, placements, remainders, ..Bvh::default() },
            gases,
            &self.gases,
            boxes,
        )?;
        let count = pieces.iter().filter(|own| !own.is_empty()).count() as u64;
        if count == 0 {
            return Ok((top, 0));
        }
        let (mut leaves, mut all_remainders, mut all_boxes) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (own, placement)) in pieces.iter().zip(placements).enumerate() {
            let rounded =
                |piece: &Piece| (piece.root, rounded_outwards(piece.bounds, placement.translation.into()));
            for (root, bounds) in
                own.iter().map(rounded).chain(own.is_empty().then_some((placement.root, boxes[index])))
            {
                leaves.push(Placement { root, ..*placement });
                all_remainders.extend(remainders.get(index));
                all_boxes.push(bounds);
            }
        }
        let (primitives, trees) = Primitives::of_boxes(&all_boxes);
        Ok((Top::new(cpu::build(primitives.forest(&trees)), &leaves, &all_remainders), count))
    }

    fn instance_sections(&self, gases: &[Gas]) -> [Section; 2] {
        let (scene, Arrangement { geometry_of_mesh, targets, .. }) = (self.scene, self.arrangement);
        let pivoted = |target: Traced| {
            target.pivoted(gases[self.geometries[target.geometry as usize].gas as usize].pivot)
        };
        let own_target = |instance: &Instance| Traced::of(instance, scene, geometry_of_mesh);
        let is_thickened = |instance: &Instance, target: &Option<Traced>| {
            let thickened = raykiln_kernels::thickened(instance.transform.matrix3);
            target.zip(thickened).is_some_and(|(target, (_, linear))| target.transform.matrix3 == linear)
        };
        let record = |(instance, target): (&Instance, _)| scene::Instance {
            translation: pivoted(own_target(instance)).translation.into(),
            linear: instance.transform.matrix3.transpose().as_mat3().to_cols_array_2d(),
            mesh: instance.mesh,
            gltf_node: instance.source_node.unwrap_or(NONE),
            flags: if is_thickened(instance, target) { scene::Instance::THICKENED } else { 0 },
        };
        let substitute = |(instance, (source, target)): (u32, (&Instance, &Option<Traced>))| match *target {
            None => Some(scene::Substitute { instance, geometry: NONE, translation: [0.0; 3], x_sign: 1.0 }),
            Some(target) if target.geometry == own_target(source).geometry => None,
            Some(target) => Some(scene::Substitute {
                instance,
                geometry: target.geometry,
                translation: pivoted(target).translation.as_vec3().into(),
                x_sign: target.transform.matrix3.determinant().signum() as f32,
            }),
        };
        let substitutes = (0..).zip(scene.instances.iter().zip(targets)).filter_map(substitute);
        [
            Section::new(&scene::INSTANCES, scene.instances.iter().zip(targets).map(record).collect()),
            Section::new(&scene::SUBSTITUTES, substitutes.collect()),
        ]
    }
}
