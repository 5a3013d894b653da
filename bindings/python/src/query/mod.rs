//! Queries of rays. All of a call is here and not in the package, so that one ray takes only microseconds.
//!
//! A `question` is asked of `rays`, which are arrays of a `library`, `on_host` or `on_gpu`.

mod argument;
mod library;
mod on_gpu;
mod on_host;
mod pace;
mod question;
mod rays;
mod strides;
mod view;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

pub use self::argument::{Argument, pose_form};
pub use self::library::Library;
pub use self::on_gpu::answer_on_gpu;
pub use self::on_host::answer_on_host;
pub use self::pace::{BatchRays, Pace};
pub use self::question::{Question, default_fields, is_field};
pub use self::rays::{Given, Rays};
pub use self::strides::Batch;
pub use self::view::host_memory;

/// What a query gives the package.
#[derive(IntoPyObject)]
pub struct Answer<'py>(
    /// Each field's array, by name.
    Bound<'py, PyDict>,
    /// Their leading shape.
    Bound<'py, PyTuple>,
    /// The splits of all hits.
    Option<Bound<'py, PyAny>>,
    /// How many rays were invalid. A GPU adds that to a counter instead.
    u64,
);
