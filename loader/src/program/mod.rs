//! Users' own ray programs, which `raykiln bake --program` compiles into a bundle.
//!
//! Launching takes a GPU.
//!
//! ```no_run
//! # fn example(tracer: &raykiln_loader::Tracer) -> Result<(), raykiln_loader::Error> {
//! let mut found = vec![0f32; 512 * 512];
//! tracer.launch("heights", &[512, 512])?.output("found", &mut found).value("spacing", 0.1f32).run()?;
//! # Ok(()) }
//! ```

mod arguments;
mod launch;
mod slices;

pub use launch::Launch;
pub use raykiln_cache_format::parts::signature::{Element, Number, Parameter, Program, Role};
