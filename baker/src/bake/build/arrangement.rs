//! Decides which triangles go into which GAS and which pack, and where each GAS is placed. It reads no triangle.

use std::ops::Range;

use foldhash::HashMap;
use raykiln_cache_format::Key;

use super::copies::Copier;
use super::geometry::{Geometry, Group, Style, Traced};
use super::{cutting, packing};
use crate::Error;
use crate::scene::Draft;

/// Raised whenever the same scene would be built into other bytes. It is part of the key of each pack and layout.
pub const REVISION: u32 = 8;

/// Each file of a merge is arranged as it would be alone, and so has the same packs. But many files of fewer triangles than
/// this are arranged together, as their packs would be mostly padding.
const SMALL_FILE: u64 = 1 << 12;
const MANY_FILES: usize = 64;

pub struct Pack {
    pub key: Key,
    pub groups: Range<usize>,
}

pub struct Arrangement {
    /// In the order of their groups.
    pub geometries: Vec<Geometry>,
    pub geometry_of_mesh: Vec<u32>,
    /// For each instance; `None` where it has no size or no finite place.
    pub targets: Vec<Option<Traced>>,
    /// In the order of their packs.
    pub groups: Vec<Group>,
    /// At least one.
    pub packs: Vec<Pack>,
    pub style: Style,
}

impl Arrangement {
    pub fn new(draft: &Draft, style: Style) -> Result<Arrangement, Error> {
        draft.scene.check_instances()?;
        let (mut geometries, geometry_of_mesh) = distinct_geometries(draft, style);
        let targets = Copier::new(draft, &mut geometries, style).targets(&geometry_of_mesh)?;

        let mut batches: Vec<Vec<Group>> = Vec::from_iter(draft.files.iter().map(|_| Vec::new()));
        for group in group(&geometries, &targets) {
            batches[geometries[group.members[0] as usize].batch].push(group);
        }
        let mut packs = Vec::new();
        for groups in batches.into_iter().filter(|groups| !groups.is_empty()) {
            if style == Style::Deformable {
                packs.push(groups);
                continue;
            }
            let limit = packing::limit(groups.iter().map(|group| group.triangles(&geometries)).sum());
            let cut = |group| {
                if style == Style::Flat { vec![group] } else { cutting::cut(group, &geometries, limit) }
            };
            packs.extend(packing::packs(groups.into_iter().flat_map(cut), &geometries, limit));
        }
        if packs.is_empty() {
            packs.push(Vec::new());
        }
        let unnumbered = Arrangement {
            geometries,
            geometry_of_mesh,
            targets,
            groups: Vec::new(),
            packs: Vec::new(),
            style,
        };
        Ok(unnumbered.with_packs(packs))
    }

    /// Keeps one of each pack, since merged files may have the same, and numbers the geometries in their order.
    fn with_packs(mut self, packs: Vec<Vec<Group>>) -> Arrangement {
        let (before, mut known) = (std::mem::take(&mut self.geometries), HashMap::default());
        let mut numbers = vec![0; before.len()];
        for groups in packs {
            let key = Key::builder("raykiln pack").input(
                [REVISION, u32::from(self.style == Style::Deformable)].map(u32::to_le_bytes).as_flattened(),
            );
            let key = groups.iter().fold(key, |key, group| key.input(group.key(&before).as_bytes())).finish();
            let first = *known.entry(key).or_insert_with(|| {
                self.packs.push(Pack { key, groups: self.groups.len()..self.groups.len() + groups.len() });
                self.groups.len()
            });
            for (index, mut group) in (first..).zip(groups) {
                if let Some(same) = self.groups.get_mut(index) {
                    same.instances.extend(group.instances);
                    group
                        .members
                        .iter()
                        .zip(&same.members)
                        .for_each(|(&own, &same)| numbers[own as usize] = same);
                    continue;
                }
                for member in &mut group.members {
                    numbers[*member as usize] = self.geometries.len() as u32;
                    self.geometries.push(before[*member as usize].clone());
                    *member = numbers[*member as usize];
                }
                self.groups.push(group);
            }
        }
        let targets = self.targets.iter_mut().flatten().map(|target| &mut target.geometry);
        self.geometry_of_mesh
            .iter_mut()
            .chain(targets)
            .for_each(|geometry| *geometry = numbers[*geometry as usize]);
        self
    }

    /// Those of a pack.
    pub fn geometries_in(&self, pack: &Pack) -> impl Iterator<Item = (usize, &Geometry)> {
        let members = self.groups[pack.groups.clone()].iter().flat_map(|group| &group.members);
        members.map(|&member| (member as usize, &self.geometries[member as usize]))
    }
}

fn distinct_geometries(draft: &Draft, style: Style) -> (Vec<Geometry>, Vec<u32>) {
    let is_small = |meshes: &&Range<usize>| {
        draft.outlines[(*meshes).clone()].iter().map(|outline| u64::from(outline.triangles)).sum::<u64>()
            < SMALL_FILE
    };
    let pool = draft.files.iter().position(|meshes| is_small(&meshes));
    let pool = pool.filter(|_| draft.files.iter().filter(is_small).count() > MANY_FILES);

    let (mut geometries, mut geometry_of_mesh, mut known) = (Vec::new(), Vec::new(), HashMap::default());
    for (file, meshes) in draft.files.iter().enumerate() {
        let batch =
            if style == Style::Plain { pool.filter(|_| is_small(&meshes)).unwrap_or(file) } else { 0 };
        for mesh in meshes.clone() {
            let (outline, next) = (draft.outlines[mesh], geometries.len() as u32);
            let geometry = if style == Style::Deformable {
                next
            } else {
                *known.entry((batch, outline.content)).or_insert(next)
            };
            geometries.extend((geometry == next).then_some(Geometry { mesh, applied: None, outline, batch }));
            geometry_of_mesh.push(geometry);
        }
    }
    (geometries, geometry_of_mesh)
}

/// Geometries that are placed once, under one transform and at one site, share a GAS: one tree over all their triangles is much
/// faster than overlapping instances. Every other geometry gets its own.
fn group(geometries: &[Geometry], targets: &[Option<Traced>]) -> Vec<Group> {
    let mut uses = vec![0u32; geometries.len()];
    targets.iter().flatten().for_each(|target| uses[target.geometry as usize] += 1);

    #[derive(PartialEq, Eq, Hash)]
    enum Bond {
        Geometry(u32),
        Transform([u64; 12], [i64; 3], usize),
    }
    let mut groups: Vec<Group> = Vec::new();
    let mut known = HashMap::default();
    for (instance, target) in (0..).zip(targets) {
        let Some(Traced { geometry, transform }) = *target else { continue };
        let (is_single, own) = (uses[geometry as usize] == 1, &geometries[geometry as usize]);
        let bond = match is_single {
            true => {
                Bond::Transform(transform.to_cols_array().map(|x| (x + 0.0).to_bits()), own.site(), own.batch)
            }
            false => Bond::Geometry(geometry),
        };
        let index = *known.entry(bond).or_insert(groups.len());
        match groups.get_mut(index) {
            None => groups.push(Group::of(geometry, vec![instance])),
            Some(group) if is_single => group.add(geometry, instance),
            Some(group) => group.instances.push(instance),
        }
    }
    let unplaced = (0..).zip(uses).filter(|&(_, uses)| uses == 0);
    groups.extend(unplaced.map(|(geometry, _)| Group::of(geometry, Vec::new())));
    groups
}
