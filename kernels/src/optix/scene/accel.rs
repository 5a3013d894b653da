//! A scene's triangles and structures on the GPU, built from its [plan](super::plan) or restored from its parts.

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::optix_accel::{
    self, BYTES, GASES, Gas, Instance, STRUCTURES, Stored, Surface,
};
use raykiln_cache_format::parts::optix_options::Options;
use raykiln_cache_format::parts::tree::{Placement, Remainder};
use raykiln_cache_format::{Part, Records};

use super::build::{Budget, Structures, build};
use super::packs::Packs;
use crate::Phases;
use crate::cuda::{Address, Buffer, Stream};
use crate::optix::trace::DeviceScene;
use crate::optix::{
    self, AnyHit, Blueprint, Context, Error, Handle, HitRecord, PartError, Region, TriangleRun,
};

/// Fails unless an accel or a pack is whole, and OptiX accepts its structures here.
pub fn check_structures(context: &Context, part: &Part) -> Result<(), PartError> {
    let (stored, length) = (part.records(&STRUCTURES)?, part.count(&BYTES) as u64);
    let mut kinds = Vec::from_iter(stored.iter().filter(|it| it.size > 0).map(|it| it.relocation));
    kinds.dedup();
    kinds.iter().try_for_each(|relocation| context.check_compatible(relocation))?;
    let is_aligned = |offset: u64| offset.is_multiple_of(Region::ALIGNMENT as u64);
    let fits = |it: &Stored| is_aligned(it.offset) && it.offset.saturating_add(it.size) <= length;
    let count = if part.kind() == optix_accel::PACK { part.count(&GASES) } else { 1 };
    if stored.len() != count || !is_aligned(length) || !stored.iter().all(fits) {
        return Err(part.malformed("its OptiX structures do not fit its plan").into());
    }
    Ok(part.verify()?)
}

/// A scene's triangles and structures on the GPU.
pub struct Accel {
    pub(super) context: Context,
    pub(super) stream: Stream,
    options: Options,
    _geometry: (Vec<Buffer<[f32; 3]>>, Buffer<[u32; 3]>),
    pub(super) memory: Vec<Buffer<u8>>,
    runs: Vec<TriangleRun>,
    plans: Vec<Gas>,
    placements: Buffer<Placement>,
    remainders: Option<Buffer<Remainder>>,
    longest_edge: f32,
    /// By OptiX's instance index.
    pub instances: Records<Instance>,
    /// What the hit records are for, in their order.
    pub hit_records: Vec<HitRecord>,
    /// Zero for one that is not placed, or has nothing to hit.
    pub gases: Vec<Handle>,
    /// The IAS. Zero where there is nothing to hit.
    pub root: Handle,
}

impl Accel {
    /// Uploads and relocates what an accel part and its packs store, and builds what they leave out. All have passed
    /// [`check_structures`].
    pub fn restore(
        context: &Context,
        (part, packs): (&Part, &[Part]),
        options: Options,
        phases: &mut Phases,
    ) -> Result<Accel, PartError> {
        if !optix_accel::fits(part, packs) {
            return Err(part.malformed("its IAS was built over other structures").into());
        }
        let mut accel = Accel::with_stored_gases(context, (part, packs), options, phases)?;
        let ias = part.record(&STRUCTURES)?;
        if ias.size > 0 {
            let bytes = part.records(&BYTES)?;
            let memory = phases.time("optix upload", || Buffer::from_slice(&accel.stream, &bytes))?;
            accel.root = phases.time("optix relocate", || accel.relocate_ias(&ias, memory.address()))?;
            accel.memory.push(memory);
        } else if !accel.instances.is_empty() {
            let built = phases.time("optix build", || accel.build_rest())?;
            accel.memory.extend(built.memory);
        }
        Ok(accel)
    }

    /// With the GASes that the packs store, if they store any yet.
    pub(super) fn with_stored_gases(
        context: &Context,
        (plan, packs): (&Part, &[Part]),
        options: Options,
        phases: &mut Phases,
    ) -> Result<Accel, PartError> {
        let mut accel =
            phases.time("optix upload", || Accel::upload(context, plan, Packs::join(packs)?, options))?;
        let bytes: Vec<_> = packs.iter().map(|pack| pack.records_if_any(&BYTES)).collect::<Result<_, _>>()?;
        let memory = phases.time("optix upload", || Buffer::from_runs(&accel.stream, &bytes))?;
        // The host's calls are what takes the time, and more threads or streams only slow those.
        phases.time("optix relocate", || {
            let (mut first_gas, mut first_byte) = (0, 0);
            for (pack, bytes) in packs.iter().zip(&bytes) {
                for (gas, stored) in (first_gas..).zip(pack.records_if_any(&STRUCTURES)?.iter()) {
                    accel.gases[gas] = accel.relocate(stored, memory.address_of(first_byte), None)?;
                }
                (first_gas, first_byte) = (first_gas + pack.count(&GASES), first_byte + bytes.len());
            }
            Ok::<_, PartError>(accel.stream.wait()?)
        })?;
        accel.memory.push(memory);
        Ok(accel)
    }

    /// What our own programs need to know of it, where it lies within these bounds.
    pub fn for_device(&self, [low, high]: [[f64; 3]; 2]) -> DeviceScene {
        let (low, high) = (glam::DVec3::from(low), glam::DVec3::from(high));
        let centre = low.midpoint(high);
        let only_gas = (self.instances.len() == 1).then(|| self.gases[self.instances[0].gas as usize]);
        DeviceScene {
            root: only_gas.unwrap_or(self.root),
            placements: self.placements.address(),
            remainders: self.remainders.as_ref().map_or(0, Buffer::address),
            centre: centre.as_vec3().into(),
            // The box's whole diagonal, with room for the rounding of a far-away centre.
            radius: (low.distance(high) + 4.0 * f64::from(f32::EPSILON) * centre.length()) as f32,
            longest_edge: self.longest_edge,
            ray_types: self.options.ray_types,
            is_root_a_gas: only_gas.is_some().into(),
            unused: 0,
        }
    }

    /// Everything but the structures.
    fn upload(context: &Context, plan: &Part, packs: Packs, options: Options) -> Result<Accel, PartError> {
        let (stream, Packs { gases: plans, pieces, vertices, widened, indices }) =
            (Stream::new(context.cuda())?, packs);
        let (vertices, indices) =
            (Buffer::from_runs(&stream, &vertices)?, Buffer::from_runs(&stream, &indices)?);
        let widened = (!widened.is_empty()).then(|| Buffer::from_runs(&stream, &widened)).transpose()?;
        let placements = Buffer::from_slice(&stream, &plan.records(&optix_accel::PLACEMENTS)?)?;
        let remainders = upload_if_any(&stream, &plan.records(&optix_accel::REMAINDERS)?)?;
        let (instances, surfaces) =
            (plan.records(&optix_accel::INSTANCES)?, plan.records(&optix_accel::SURFACES)?);

        let is_sound = surfaces.iter().all(|surface| (surface.piece as usize) < pieces.len())
            && instances.len() == placements.capacity()
            && remainders.as_ref().is_none_or(|remainders| remainders.capacity() == instances.len())
            && instances.iter().all(|instance| {
                let gas = plans.get(instance.gas as usize);
                gas.is_some_and(|gas| {
                    instance.first_record as usize + gas.pieces.count as usize <= surfaces.len()
                })
            });
        if !is_sound {
            return Err(plan.malformed("its OptiX plan points outside itself").into());
        }

        let run = |piece: &optix_accel::Piece| TriangleRun {
            vertices: widened.as_ref().unwrap_or(&vertices).address_of(piece.vertices.first as usize),
            vertex_count: piece.vertices.count,
            indices: indices.address_of(piece.first_index as usize),
            first: piece.triangles.first,
            count: piece.triangles.count,
            any_hit: if options.any_hit { AnyHit::Once } else { AnyHit::Never },
        };
        let runs: Vec<_> = pieces.iter().map(run).collect();
        let record = |&Surface { piece, instance_offset, mesh, primitive, material, first_triangle, gas }| {
            let (vertices, indices) = (
                vertices.address_of(pieces[piece as usize].vertices.first as usize),
                runs[piece as usize].indices,
            );
            HitRecord { vertices, indices, instance_offset, mesh, primitive, material, first_triangle, gas }
        };
        Ok(Accel {
            context: context.clone(),
            stream,
            options,
            memory: Vec::new(),
            hit_records: surfaces.iter().map(record).collect(),
            _geometry: ([vertices].into_iter().chain(widened).collect(), indices),
            runs,
            gases: vec![0; plans.len()],
            plans,
            placements,
            remainders,
            longest_edge: plan.record(&optix_accel::LONGEST_EDGE)?,
            instances,
            root: 0,
        })
    }

    /// Queues the relocation of a structure whose part's bytes have been copied to `bytes`.
    fn relocate(
        &self,
        stored: &Stored,
        bytes: Address,
        placed: Option<(Address, u32)>,
    ) -> Result<Handle, Error> {
        let copy = Region { address: bytes + stored.offset, size: stored.size as usize };
        match stored.size {
            0 => Ok(0),
            // SAFETY: the hash shows that these are the bytes that came with this relocation, OptiX has
            // accepted it, and each caller's wait outlasts the work.
            _ => unsafe { self.context.relocate(&self.stream, &stored.relocation, copy, placed) },
        }
    }

    fn relocate_ias(&self, stored: &Stored, bytes: Address) -> Result<Handle, Error> {
        let placed = Vec::from_iter(self.instances.iter().map(|instance| self.gases[instance.gas as usize]));
        let placed = Buffer::from_slice(&self.stream, &placed)?;
        let root = self.relocate(stored, bytes, Some((placed.address(), placed.capacity() as u32)))?;
        Ok(self.stream.wait().map(|()| root)?)
    }

    fn runs_of(&self, gas: usize) -> &[TriangleRun] {
        &self.runs[self.plans[gas].pieces.range()]
    }

    pub(super) fn triangle_count(&self, gas: usize) -> u64 {
        self.runs_of(gas).iter().map(|run| u64::from(run.count)).sum()
    }

    pub(super) fn missing_gases(&self) -> impl Iterator<Item = usize> {
        (0..self.gases.len()).filter(|&gas| self.gases[gas] == 0 && !self.runs_of(gas).is_empty())
    }

    /// The caller must keep the result's memory.
    pub(super) fn build_gases(&mut self, gases: &[usize]) -> Result<Structures, Error> {
        let blueprint = |&gas: &usize| Blueprint::Triangles(self.runs_of(gas));
        let blueprints: Vec<_> = gases.iter().map(blueprint).collect();
        // SAFETY: the runs lie within the uploaded geometry.
        let built = unsafe { build(&self.context, &blueprints, Budget::for_gpu(&self.context)?)? };
        gases.iter().zip(&built.list).for_each(|(&gas, &(handle, _))| self.gases[gas] = handle);
        Ok(built)
    }

    /// Builds the GASes that are missing, and then the IAS, whose memory the caller must keep.
    pub(super) fn build_rest(&mut self) -> Result<Structures, Error> {
        let built = self.build_gases(&Vec::from_iter(self.missing_gases()))?;
        self.memory.extend(built.memory);
        if self.instances.is_empty() {
            return Ok(Structures::default());
        }
        let last = self.instances.iter().map(|instance| u64::from(instance.first_record)).max();
        let offset = last.unwrap_or(0) * u64::from(self.options.ray_types);
        self.context.check_limit(optix::abi::MAX_FIRST_RECORD, offset, "hit records")?;
        let leaf = |instance: &Instance| optix::Instance {
            transform: instance.transform,
            id: instance.id,
            first_record: instance.first_record.saturating_mul(self.options.ray_types),
            mask: 0xff,
            gas: self.gases[instance.gas as usize],
            ..Zeroable::zeroed()
        };
        let leaves = Buffer::from_slice(&self.stream, &Vec::from_iter(self.instances.iter().map(leaf)))?;
        let blueprint = Blueprint::Instances { address: leaves.address(), count: leaves.capacity() as u32 };
        // SAFETY: each leaf places a finished GAS.
        let built = unsafe { build(&self.context, &[blueprint], Budget::for_gpu(&self.context)?)? };
        self.root = built.list[0].0;
        Ok(built)
    }
}

fn upload_if_any<T: Pod + Send + Sync>(stream: &Stream, records: &[T]) -> Result<Option<Buffer<T>>, Error> {
    Ok((!records.is_empty()).then(|| Buffer::from_slice(stream, records)).transpose()?)
}
