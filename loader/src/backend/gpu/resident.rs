//! Our own kernels on a GPU, and all that they read. What a plain query does not need is made when it is first used.

use std::ffi::c_void;
use std::slice::from_ref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::cuda::crossings::Crossings;
use raykiln_kernels::cuda::points::Points;
use raykiln_kernels::cuda::trace::{Order, Walkers};
use raykiln_kernels::cuda::{Address, LentStream, Module, Stream, Tree};
use raykiln_kernels::field::{FieldSet, Needs};
use raykiln_kernels::ids::DeviceIds;
use raykiln_kernels::ptx;
use raykiln_kernels::sieve::{DeviceSieve, Sieve};

use super::ids::UploadedIds;
use super::rules::UploadedRules;
use crate::backend::windings::windings_of;
use crate::lazy::Lazy;
use crate::targets::{PartFinder, load_module};
use crate::{Bundle, Cache, Error, Filter, Kind, Report};

pub struct Resident {
    pub bundle: Bundle,
    cache: Option<Cache>,
    /// For uploads.
    pub stream: Stream,
    pub plain: Walkers,
    general: Walkers,
    sifted: Lazy<Walkers>,
    /// For plain batches, and for any.
    with_alpha: Lazy<[Walkers; 2]>,
    crossings: Lazy<Crossings>,
    points: Lazy<Points>,
    /// What a ray with no filter has.
    holes: OnceLock<Filter>,
    tree: Lazy<Tree>,
    ids: Lazy<UploadedIds>,
    /// Of each filter that has been used. The next new one frees those that are gone.
    rules: Mutex<Vec<(Weak<Sieve>, Arc<UploadedRules>)>>,
    /// Those that a graph may read, which are never freed.
    captured_rules: Mutex<Vec<Arc<UploadedRules>>>,
}

impl Resident {
    /// `module` holds [`ptx::TRACE`].
    pub fn new(module: &Module, bundle: &Bundle, cache: Option<&Cache>) -> Result<Resident, Error> {
        Ok(Resident {
            bundle: bundle.clone(),
            cache: cache.cloned(),
            stream: Stream::new(module.context())?,
            plain: Walkers::plain(module),
            general: Walkers::general(module),
            sifted: Lazy::default(),
            with_alpha: Lazy::default(),
            crossings: Lazy::default(),
            points: Lazy::default(),
            holes: OnceLock::new(),
            tree: Lazy::default(),
            ids: Lazy::default(),
            rules: Mutex::default(),
            captured_rules: Mutex::default(),
        })
    }

    /// The application's stream, to queue work under this filter on.
    ///
    /// # Safety
    /// `handle` must be null or a `CUstream` of this context, and outlive the result.
    pub unsafe fn borrow_stream(
        &self,
        handle: *mut c_void,
        filter: Option<&Filter>,
    ) -> Result<LentStream, Error> {
        // SAFETY: as the caller promised.
        let stream = unsafe { LentStream::new(self.stream.context(), handle)? };
        self.note(&stream, filter).map(|()| stream)
    }

    /// Is told of each stream that work is queued on, with each of its filters.
    pub fn note(&self, stream: &Stream, filter: Option<&Filter>) -> Result<(), Error> {
        let Some(sieve) = self.sieve_of(filter).filter(|_| stream.is_captured()) else { return Ok(()) };
        let rules = self.uploaded_rules(sieve)?;
        let mut captured = self.captured_rules.lock().unwrap_or_else(PoisonError::into_inner);
        if !captured.iter().any(|known| Arc::ptr_eq(known, &rules)) {
            captured.push(rules);
        }
        Ok(())
    }

    /// It need not have been checked yet, but must be before a ray is traced.
    pub fn tree(&self) -> Result<&Tree, Error> {
        Ok(self
            .tree
            .get_or_make(|| Tree::upload_sections(&self.stream, MappedBvh::sections(self.bundle.scene())))?)
    }

    fn uploaded_ids(&self) -> Result<&UploadedIds, Error> {
        self.ids.get_or_make(|| UploadedIds::new(&self.stream, &self.bundle))
    }

    pub fn ids(&self) -> Result<DeviceIds, Error> {
        Ok(self.uploaded_ids()?.on_device)
    }

    /// Uploads the attributes and a filter's windings, if these fields need them.
    pub fn provide(&self, fields: FieldSet, filter: Option<&Filter>) -> Result<(), Error> {
        if fields.needs(Needs::Attributes) {
            self.uploaded_ids()?.provide(&self.stream, &self.bundle, fields)?;
        }
        if !fields.needs(Needs::Windings) {
            return Ok(());
        }
        let sieve = self.sieve_of(filter);
        let windings = windings_of(&self.bundle, sieve.map(|sieve| &**sieve), self.cache.as_ref())?;
        match sieve {
            Some(sieve) => self.uploaded_rules(sieve)?.provide_windings(&self.stream, windings),
            None => self.uploaded_ids()?.provide_windings(&self.stream, windings),
        }
    }

    /// Makes ready what plain queries need of a bundle with holes.
    pub fn cut_out(&self, holes: &Filter) -> Result<(), Error> {
        self.sieve(Some(self.holes.get_or_init(|| holes.clone())), true)?;
        self.tree()?;
        Ok(self.with_alpha()?[0].load()?)
    }

    /// Where a filter's rules are for as long as it lives. With none, they are those of the holes, or null.
    pub fn rules(&self, filter: Option<&Filter>) -> Result<Address, Error> {
        self.sieve_of(filter).map_or(Ok(0), |sieve| Ok(self.uploaded_rules(sieve)?.address()))
    }

    fn sieve_of<'a>(&'a self, filter: Option<&'a Filter>) -> Option<&'a Arc<Sieve>> {
        filter.or(self.holes.get()).and_then(Filter::sieve)
    }

    fn uploaded_rules(&self, sieve: &Arc<Sieve>) -> Result<Arc<UploadedRules>, Error> {
        let mut known = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rules)) = known.iter().find(|(own, _)| own.as_ptr() == Arc::as_ptr(sieve)) {
            return Ok(rules.clone());
        }
        known.retain(|(own, _)| own.strong_count() > 0);
        Ok(known.push_mut((Arc::downgrade(sieve), UploadedRules::new(&self.stream, sieve)?)).1.clone())
    }

    pub fn sieve(&self, filter: Option<&Filter>, needs_ids: bool) -> Result<DeviceSieve, Error> {
        let rules = self.rules(filter)?;
        Ok(DeviceSieve {
            rules,
            ids: if needs_ids || rules != 0 { self.ids()? } else { DeviceIds::default() },
        })
    }

    /// For what is loaded after the start, and so is in no report.
    pub fn with_finder<T>(&self, load: impl FnOnce(&mut PartFinder) -> T) -> T {
        load(&mut PartFinder::of(&self.bundle, self.cache.as_ref(), &mut Report::default()))
    }

    fn module(&self, ptx: &str) -> Result<Module, Error> {
        Ok(self.with_finder(|finder| load_module(ptx, self.stream.context(), finder))?.0)
    }

    fn sifted(&self) -> Result<&Walkers, Error> {
        self.sifted.get_or_make(|| Ok(Walkers::sifted(&self.module(ptx::SIFT)?)))
    }

    fn with_alpha(&self) -> Result<&[Walkers; 2], Error> {
        self.with_alpha.get_or_make(|| Ok(Walkers::with_alpha(&self.module(ptx::ALPHA)?)))
    }

    pub fn crossings(&self) -> Result<&Crossings, Error> {
        self.crossings.get_or_make(|| Ok(Crossings::new(&self.module(ptx::CROSSINGS)?)?))
    }

    fn points(&self) -> Result<&Points, Error> {
        self.points.get_or_make(|| Ok(Points::new(&self.module(ptx::POINTS)?)?))
    }

    pub fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error> {
        self.tree()?;
        self.sieve(filter, true)?;
        self.crossings()?;
        self.points()?;
        self.provide(self.bundle.fields_to_prepare(), filter)?;
        let filtered = if self.bundle.has_alpha() { self.with_alpha()? } else { from_ref(self.sifted()?) };
        Ok([&self.plain, &self.general].into_iter().chain(filtered).try_for_each(Walkers::load)?)
    }

    /// Queues any order but one for all hits.
    ///
    /// # Safety
    /// The tree must have been verified or vouched for, and the order's memory be as it describes until it has run.
    pub unsafe fn enqueue(&self, order: Order, sieve: DeviceSieve) -> Result<(), Error> {
        let tree = self.tree()?;
        if order.kind.is_of_points() {
            // SAFETY: as the caller promised.
            return Ok(unsafe { self.points()?.enqueue(order, |order| tree.work(sieve, order)) }?);
        }
        let work = tree.work(sieve, &order);
        let walkers = match order.kind {
            Kind::Closest | Kind::Any if sieve.rules != 0 && self.bundle.has_alpha() => {
                &self.with_alpha()?[usize::from(!order.batch.is_plain())]
            }
            Kind::Closest | Kind::Any if !order.batch.is_plain() => &self.general,
            Kind::Closest | Kind::Any if sieve.rules == 0 => &self.plain,
            Kind::Closest | Kind::Any => self.sifted()?,
            // SAFETY: as the caller promised.
            _ => return Ok(unsafe { self.crossings()?.enqueue(&order, work) }?),
        };
        // SAFETY: as the caller promised.
        Ok(unsafe { walkers.enqueue(&order, work) }?)
    }
}
