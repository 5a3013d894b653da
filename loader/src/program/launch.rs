//! One launch of a program.

use std::ffi::c_void;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use raykiln_kernels::cuda::{Buffer, LentStream, Stream};
use raykiln_kernels::program::{LaunchConstant, Tally};

use super::arguments::{Arguments, Host};
use super::{Program, slices};
use crate::backend::{Queueing, Ready};
use crate::tracer::Subject;
use crate::{Error, Filter, Outcome, Tracer};

/// Long enough to hide a slice's thinning end, and short enough for a progress bar and a desktop's watchdog.
const SLICE_TIME: Duration = Duration::from_millis(100);
/// About as many indices as a large GPU runs at once.
const LEAST_SLICE: u64 = 1 << 17;
/// A launch that is only queued cannot be timed. So many indices may each trace hundreds of rays within a watchdog's two seconds.
const WATCHED_SLICE: u64 = 1 << 19;
/// Later indices may cost far more than earlier ones, so slices grow with care.
const MAX_GROWTH: f64 = 4.0;

/// A launch that is being given its arguments. A wrong one is reported when it is run.
#[must_use]
pub struct Launch<'a> {
    gpu: &'a dyn Queueing,
    subject: &'a Subject,
    ready: Ready,
    dimensions: [u64; 3],
    total: u64,
    arguments: Arguments<'a>,
    counts_rays: bool,
    progress: Box<dyn FnMut(u64, u64) -> ControlFlow<()> + 'a>,
}

impl Tracer {
    /// Prepares to run the program with this name once for each index of one, two or three `dimensions`. This
    /// tracer's filter goes to each of its `raykiln::Filter`s that is given no other. A world has the programs of all its
    /// bundles, and each sees the whole world.
    pub fn launch(&self, name: &str, dimensions: &[u64]) -> Result<Launch<'_>, Error> {
        let gpu = self.backend.queueing().ok_or_else(|| Error::BadLaunch(self.why_no_gpu("a program")))?;
        let Tracer { subject, filter, .. } = self;
        let total = dimensions.iter().try_fold(1u64, |total, &length| total.checked_mul(length));
        let Some(total) = total.filter(|_| (1..=3).contains(&dimensions.len())) else {
            return Err(Error::BadLaunch(format!(
                "a launch has 1 to 3 dimensions and fewer than 2^64 indices, unlike {dimensions:?}"
            )));
        };
        let (ready, dimensions) =
            (gpu.program(name, false)?, [0, 1, 2].map(|axis| dimensions.get(axis).copied().unwrap_or(1)));
        let progress = Box::new(|_, _| ControlFlow::Continue(()));
        let mut arguments = Arguments::new(ready.program.clone());
        filter.iter().for_each(|filter| arguments.filter_by_default(filter));
        Ok(Launch { gpu, subject, ready, dimensions, total, arguments, counts_rays: false, progress })
    }
}

impl<'a> Launch<'a> {
    /// What it runs.
    pub fn program(&self) -> &Program {
        &self.ready.program
    }

    /// Gives a parameter its value, which must be of its size: `[f32; 3]` for a `float3`.
    pub fn value<T: Pod>(self, name: &str, value: T) -> Self {
        self.value_bytes(name, bytes_of(&value))
    }

    /// The same, where the type is not known until run time.
    pub fn value_bytes(mut self, name: &str, bytes: &[u8]) -> Self {
        self.arguments.value(name, bytes);
        self
    }

    /// Gives a `raykiln::Filter` its value. One that is given none has the tracer's, or else ignores nothing.
    pub fn filter(mut self, name: &str, filter: &'a Filter) -> Self {
        match self.subject.check_filter(filter) {
            Ok(()) => self.arguments.filter(name, filter),
            Err(error) => self.arguments.refuse(format!("{name}: {error}")),
        }
        self
    }

    /// Points a parameter at a copy of `elements`.
    pub fn input<T: Pod>(mut self, name: &str, elements: &'a [T]) -> Self {
        self.arguments.slice(name, Host::Input(cast_slice(elements)));
        self
    }

    /// Points a parameter at zeros, and copies what the program makes of them into `elements`.
    pub fn output<T: Pod>(mut self, name: &str, elements: &'a mut [T]) -> Self {
        self.arguments.slice(name, Host::Output(cast_slice_mut(elements)));
        self
    }

    /// Points a parameter at a copy of `elements`, and copies that back.
    pub fn in_out<T: Pod>(mut self, name: &str, elements: &'a mut [T]) -> Self {
        self.arguments.slice(name, Host::Both(cast_slice_mut(elements)));
        self
    }

    /// Points a parameter at the caller's own memory on the GPU.
    ///
    /// # Safety
    /// `address` must be memory of the tracer's context, as the program needs it, until the launch has run.
    pub unsafe fn address(mut self, name: &str, address: u64) -> Self {
        self.arguments.address(name, address);
        self
    }

    /// Gives all parameters at once, as a `repr(C)` struct of them in their order. Its size is checked. A filter takes
    /// eight bytes of it, which are not read.
    ///
    /// # Safety
    /// As for [`Launch::address`], for each pointer in it.
    pub unsafe fn parameters<T: Pod>(self, all: &T) -> Self {
        // SAFETY: as the caller promised.
        unsafe { self.parameter_bytes(bytes_of(all)) }
    }

    /// The same, where the type is not known until run time.
    ///
    /// # Safety
    /// As for [`Launch::parameters`].
    pub unsafe fn parameter_bytes(mut self, all: &[u8]) -> Self {
        self.arguments.all(all);
        self
    }

    /// Has [`Outcome::rays`] counted, which takes a little time.
    pub fn count_rays(self) -> Self {
        Self { counts_rays: true, ..self }
    }

    /// Calls `progress` about ten times a second with how many indices are done, and how many there are.
    /// Breaking ends the launch with [`Error::Cancelled`]. A world is locked meanwhile, so this must not call it.
    pub fn on_progress(self, progress: impl FnMut(u64, u64) -> ControlFlow<()> + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Runs the launch, in slices, and waits for it. Outputs are written only if it succeeds.
    pub fn run(mut self) -> Result<Outcome, Error> {
        self.arguments.check().map_err(Error::BadLaunch)?;
        let stream = Stream::new(self.gpu.context())?;
        let mut buffers = Vec::new();
        for (offset, slice) in std::mem::take(&mut self.arguments.slices) {
            let buffer = Buffer::<u8>::new(stream.context(), slice.bytes().len())?;
            match slice {
                Host::Output(_) => buffer.clear(&stream)?,
                _ => buffer.upload(&stream, 0, slice.bytes())?,
            }
            self.arguments.point(offset, buffer.address());
            buffers.push((buffer, slice));
        }
        let mut tally = Tally::zeroed();
        self.in_scene(&stream, |launch, constant| {
            launch.run_slices(&stream, constant).map(|counted| tally = counted)
        })?;
        for (buffer, slice) in buffers {
            if let Host::Output(bytes) | Host::Both(bytes) = slice {
                buffer.download(&stream, 0, bytes)?;
            }
        }
        Ok(Outcome { invalid_rays: tally.invalid_rays, rays: self.counts_rays.then_some(tally.rays) })
    }

    fn run_slices(&mut self, stream: &Stream, mut constant: LaunchConstant) -> Result<Tally, Error> {
        let mut tally = [Tally::zeroed()];
        let counted: Buffer<Tally> = Buffer::from_slice(stream, &tally)?;
        (constant.services.tally, constant.services.counts_rays) =
            (counted.address(), self.counts_rays.into());

        let (mut done, mut most) = (0, LEAST_SLICE);
        while done < self.total {
            let start = Instant::now();
            // SAFETY: each pointer is to a buffer that outlasts the wait below, or one that the caller vouched for.
            let count = unsafe { self.enqueue_slice(stream, &mut constant, done, most)? };
            counted.read(stream, 0, &mut tally)?;
            if let ([Tally { invalid_rays: count @ 1.., index, ray, .. }], true) =
                (tally, self.ready.is_debug)
            {
                return Err(Error::InvalidRay { index, ray, count });
            }
            let in_time = count as f64 * SLICE_TIME.div_duration_f64(start.elapsed());
            // A slice that ended with its row or plane says little of how long a full one takes.
            if 2 * count > most {
                most = (in_time.min(most as f64 * MAX_GROWTH) as u64).clamp(LEAST_SLICE, slices::MAX_INDICES);
            }
            done += count;
            if (self.progress)(done, self.total).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(tally[0])
    }

    /// Queues the launch on the caller's stream, and returns without waiting. So it takes no slices of host
    /// memory, and counts and reports nothing.
    ///
    /// # Safety
    /// `stream` must be null or a `CUstream` of the tracer's context.
    pub unsafe fn enqueue(mut self, stream: *mut c_void) -> Result<(), Error> {
        if !self.arguments.slices.is_empty() {
            self.arguments.refuse("a launch that is only queued takes addresses, not slices".into());
        }
        self.arguments.check().map_err(Error::BadLaunch)?;
        // SAFETY: as the caller promised.
        let stream = unsafe { LentStream::new(self.gpu.context(), stream)? };
        if stream.is_captured() {
            self.ready = self.gpu.program(&self.ready.program.name, true)?;
        }
        self.in_scene(&stream, |launch, mut constant| {
            let (mut done, most) =
                (0, if stream.context().device().has_watchdog { WATCHED_SLICE } else { u64::MAX });
            while done < launch.total {
                // SAFETY: the caller has vouched for each address.
                done += unsafe { launch.enqueue_slice(&stream, &mut constant, done, most)? };
            }
            Ok(())
        })
    }

    /// Calls `launch` with a constant that has the scene and all arguments, and holds for its work on `stream`.
    fn in_scene(
        &mut self,
        stream: &Stream,
        mut launch: impl FnMut(&mut Self, LaunchConstant) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (offsets, filters): (Vec<_>, Vec<_>) = self.arguments.filters.iter().copied().unzip();
        self.gpu.with_scene(stream, (&filters, self.ready.fields), &mut |scene, addresses| {
            offsets
                .iter()
                .zip(addresses)
                .for_each(|(&offset, &address)| self.arguments.point(offset, address));
            let mut constant = LaunchConstant { dimensions: self.dimensions, ..Zeroable::zeroed() };
            constant.scene[..scene.len()].copy_from_slice(scene);
            constant.arguments[..self.arguments.bytes.len()].copy_from_slice(&self.arguments.bytes);
            launch(self, constant)
        })
    }

    /// Returns how many indices the slice has.
    ///
    /// # Safety
    /// As for [`Ready::enqueue`].
    unsafe fn enqueue_slice(
        &self,
        stream: &Stream,
        constant: &mut LaunchConstant,
        done: u64,
        most: u64,
    ) -> Result<u64, Error> {
        (constant.first, constant.extent) = slices::next(self.dimensions, done, most);
        // SAFETY: as the caller promised.
        unsafe { self.ready.enqueue(stream, constant)? };
        Ok(constant.extent.iter().product())
    }
}
