//! Makes OptiX's parts ahead of any tracer.

use std::cell::Cell;
use std::rc::Rc;

use raykiln_cache_format::parts::optix_accel;
use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::{Key, Part};
use raykiln_kernels::cuda::{self, Device};
use raykiln_kernels::optix::trace::with_programs;
use raykiln_kernels::optix::{Context, Programs, Root, stored_pipeline};

use super::finder::PartFinder;
use super::optix::{Setup, pipeline};
use crate::{Backend, Bundle, Error, Report};

const WITHOUT: &str = "baking without OptiX";

pub enum Product {
    /// Of a user's programs, or else of the tracer's.
    Pipeline(Option<Compiled>),
    Accel,
}

pub struct Workshop {
    pub setup: Setup,
    /// The first part to be made starts the context. It is `Some(None)` once one has failed, and the rest are not tried.
    started: Cell<Option<Option<Context>>>,
}

impl Workshop {
    pub fn if_chosen(
        bundle: &Bundle,
        backend: Backend,
        device: &Device,
        report: &mut Report,
    ) -> Result<Option<Rc<Self>>, Error> {
        let setup = backend.or_do(WITHOUT, &mut report.notes, Setup::if_chosen(bundle, backend, device))?;
        Ok(setup.map(|setup| Rc::new(Workshop { setup, started: Cell::default() })))
    }

    /// Its kind and key.
    pub fn name_of(&self, product: &Product) -> (&'static str, Key) {
        let Product::Pipeline(file) = product else {
            return (optix_accel::KIND, self.setup.accel_inputs().key());
        };
        let Setup { machine, options, .. } = &self.setup;
        (
            stored_pipeline::KIND,
            with_programs(file.as_ref(), |it| stored_pipeline::key(it, machine, *options)),
        )
    }

    /// The keys of the parts that it needs beside it.
    pub fn companions(&self, product: &Product) -> Vec<Key> {
        // What fails here fails again when the part is made, which reports it.
        match product {
            Product::Pipeline(_) => Vec::new(),
            Product::Accel => self.setup.accel_inputs().pack_keys().unwrap_or_default(),
        }
    }

    pub fn make(
        &self,
        product: &Product,
        cuda: &cuda::Context,
        finder: &mut PartFinder,
    ) -> Result<Option<Vec<Part>>, Error> {
        let setup = &self.setup;
        let mut attempt = || {
            let context =
                self.started.replace(Some(None)).map_or_else(|| setup.start(cuda, finder.report), Ok)?;
            let Some(context) = context else { return Ok(None) };
            if matches!(product, Product::Pipeline(Some(_))) {
                // A program that OptiX refuses says nothing of the rest.
                self.started.set(Some(Some(context.clone())));
            }
            let parts = match product {
                Product::Pipeline(file) => {
                    let make = |it: &Programs| pipeline((&context, setup.options), (it, Root::Ias), finder);
                    Vec::from_iter(with_programs(file.as_ref(), make)?.1)
                }
                Product::Accel => setup.accel(&context, finder)?.1,
            };
            self.started.set(Some(Some(context)));
            Ok(Some(parts))
        };
        let made = attempt();
        setup.backend.or_do(WITHOUT, &mut finder.report.notes, made)
    }
}
