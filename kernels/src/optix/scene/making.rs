//! Making a scene's OptiX parts: the packs that are lacking, and then the accel.

use raykiln_cache_format::parts::optix_accel::{
    self, BUILT_OVER, BYTES, GASES, KIND, PACK, PACKS, STRUCTURES, Stored,
};
use raykiln_cache_format::parts::optix_options::Options;
use raykiln_cache_format::parts::{MappedBvh, SceneView};
use raykiln_cache_format::{Key, Part, Section};
use rayon::prelude::*;

use super::accel::Accel;
use super::build::Structures;
use super::packs::Packs;
use super::plan;
use super::recipe::PackRecipe;
use crate::Phases;
use crate::optix::{Context, Error, Machine, PartError, Region};

/// OptiX builds a GAS of this many triangles sooner than its bytes can be checked and uploaded.
pub const REBUILD_FROM_TRIANGLES: u64 = 30_000;

/// What a scene's OptiX parts depend on.
#[derive(Clone, Copy)]
pub struct AccelInputs<'a> {
    /// The scene part.
    pub scene: &'a Part,
    /// The bundle's.
    pub options: Options,
    /// Where it is built.
    pub machine: &'a Machine,
}

impl AccelInputs<'_> {
    /// The accel's key.
    pub fn key(&self) -> Key {
        optix_accel::key(self.scene, self.options, &self.machine.0)
    }

    /// Those of its packs, which takes a look at each instance.
    pub fn pack_keys(&self) -> Result<Vec<Key>, PartError> {
        let recipes = PackRecipe::all(&SceneView::open(self.scene)?)?;
        Ok(recipes.iter().map(|recipe| recipe.key(self.options, self.machine)).collect())
    }

    /// The accel and then its packs, with no structures but in those that were `found`.
    pub fn plan(&self, found: &[Option<Part>]) -> Result<(Part, Vec<Part>), PartError> {
        let (mapped, view) = (MappedBvh::verified(self.scene)?, SceneView::open(self.scene)?);
        let pack = |(index, recipe): (usize, &PackRecipe)| match found.get(index) {
            Some(Some(part)) => Ok(part.clone()),
            _ => Ok(Part::new(
                PACK,
                recipe.key(self.options, self.machine),
                recipe.sections(&view, &mapped.bvh())?,
            )),
        };
        let packs: Vec<_> = PackRecipe::all(&view)?.par_iter().enumerate().map(pack).collect();
        let packs = packs.into_iter().collect::<Result<Vec<_>, PartError>>()?;
        let mut sections = plan::sections(&view, &mapped.bvh(), &Packs::join(&packs)?)?;
        sections.push(Section::new(&PACKS, packs.iter().map(Part::key).collect()));
        Ok((Part::new(KIND, self.key(), sections), packs))
    }

    /// Builds the structures that the packs which were `found` lack. Gives the accel part and then all its packs, which store
    /// the GASes with fewer triangles than `rebuild_from`.
    pub fn make(
        &self,
        context: &Context,
        (found, rebuild_from): (&[Option<Part>], u64),
        phases: &mut Phases,
    ) -> Result<(Accel, Vec<Part>), PartError> {
        let (plan, mut packs) = phases.time("optix plan", || self.plan(found))?;
        let mut accel = Accel::with_stored_gases(context, (&plan, &packs), self.options, phases)?;

        let is_new =
            packs.iter().flat_map(|pack| std::iter::repeat_n(!pack.has(&STRUCTURES), pack.count(&GASES)));
        let is_new = Vec::from_iter(is_new);
        let (small, large): (Vec<_>, Vec<_>) =
            accel.missing_gases().partition(|&gas| is_new[gas] && accel.triangle_count(gas) < rebuild_from);
        let built = phases.time("optix build", || accel.build_gases(&small))?;
        phases.time("optix save", || {
            let (copies, mut first) = (Copies::of(&accel, &built)?, 0);
            for pack in &mut packs {
                let gases = first..first + pack.count(&GASES);
                first = gases.end;
                if !pack.has(&STRUCTURES) {
                    *pack =
                        self.finished(pack, copies.sections(gases.map(|gas| small.binary_search(&gas).ok())));
                }
            }
            Ok::<_, Error>(())
        })?;
        accel.memory.extend(built.memory);

        let built = phases.time("optix build", || accel.build_rest())?;
        // An IAS is stored only with all that it places: another build of a GAS may have other bounds.
        let ias = (large.is_empty() && !built.list.is_empty()).then_some(0);
        let mut sections = phases.time("optix save", || Copies::of(&accel, &built))?.sections([ias]);
        sections.push(Section::new(&BUILT_OVER, ias.map_or(Vec::new(), |_| optix_accel::hashes_of(&packs))));
        accel.memory.extend(built.memory);
        packs.insert(0, self.finished(&plan, sections));
        Ok((accel, packs))
    }

    fn finished(&self, plan: &Part, structures: Vec<Section>) -> Part {
        Part::new(plan.kind(), plan.key(), [plan.sections(), &[self.machine.section()], &structures].concat())
    }
}

/// Structures that have just been built, on the host.
struct Copies {
    stored: Vec<Stored>,
    bytes: Vec<u8>,
}

impl Copies {
    fn of(accel: &Accel, built: &Structures) -> Result<Copies, Error> {
        let mut copies = Copies { stored: Vec::new(), bytes: Vec::new() };
        for (handle, range) in &built.list {
            // SAFETY: it has just been built in this context.
            let relocation = unsafe { accel.context.relocation(*handle)? };
            copies.stored.push(Stored { offset: range.start as u64, size: range.len() as u64, relocation });
        }
        for memory in &built.memory {
            let start = copies.bytes.len();
            copies.bytes.resize(start + memory.capacity(), 0);
            memory.download(&accel.stream, 0, &mut copies.bytes[start..])?;
        }
        Ok(copies)
    }

    /// For a part that stores these of them, and leaves out a structure for each `None`.
    fn sections(&self, indices: impl IntoIterator<Item = Option<usize>>) -> Vec<Section> {
        let mut bytes = Vec::new();
        let store = |index: Option<usize>| {
            let Some(own) = index.map(|index| self.stored[index]) else { return Stored::default() };
            let offset = bytes.len() as u64;
            bytes.extend(&self.bytes[own.offset as usize..][..own.size as usize]);
            bytes.resize(bytes.len().next_multiple_of(Region::ALIGNMENT), 0);
            Stored { offset, ..own }
        };
        let stored = indices.into_iter().map(store).collect();
        vec![Section::new(&STRUCTURES, stored), Section::new(&BYTES, bytes)]
    }
}
