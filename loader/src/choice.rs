//! The ways to trace, and which of them `auto` picks, in a bake as in a tracer.

use std::fmt;

#[cfg(feature = "optix")]
use {raykiln_cache_format::pretends, raykiln_kernels::optix};

/// What traces the rays. Every bundle runs on each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The best that works on this machine. Any other back end fails rather than fall back.
    #[default]
    Auto,
    /// The processor, on the mapped bundle in place.
    Cpu,
    /// An NVIDIA GPU, with raykiln's own kernels.
    Cuda,
    /// An NVIDIA GPU, with OptiX, which uses RT cores where there are any.
    Optix,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Backend::Auto => "auto",
            Backend::Cpu => "cpu",
            Backend::Cuda => "cuda",
            Backend::Optix => "optix",
        })
    }
}

impl Backend {
    /// The outcome of trying a better way. `Auto` can do `without` it, and notes why it had to.
    pub(crate) fn or_do<T, E: fmt::Display>(
        self,
        without: &str,
        notes: &mut Vec<String>,
        attempt: Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        match attempt {
            Err(error) if self == Backend::Auto => {
                notes.push(format!("{without}: {error}"));
                Ok(None)
            }
            attempt => attempt,
        }
    }
}

/// Whether an `f32` steps by more than a centimetre within these bounds, so that OptiX is visibly coarser than our kernels.
#[cfg(feature = "optix")]
pub fn is_far(bounds: [[f64; 3]; 2]) -> bool {
    bounds.as_flattened().iter().any(|x| x.abs() > f64::from(1 << 17))
}

#[cfg(feature = "optix")]
impl Backend {
    /// Whether to start OptiX for a scene within these bounds.
    pub(crate) fn tries_optix(self, architecture: u32, bounds: [[f64; 3]; 2]) -> Result<bool, optix::Error> {
        // Volta and the data-centre chips are spared the start of OptiX, which alone knows for sure.
        let may_have_rt_cores = !matches!(architecture, ..75 | 80 | 90 | 100 | 103) || pretends("rt-cores");
        match self {
            Backend::Auto if may_have_rt_cores && is_far(bounds) => Err(optix::Error::TooFar),
            Backend::Auto => Ok(may_have_rt_cores),
            named => Ok(named == Backend::Optix),
        }
    }

    /// Whether to go on with it, once it has started. Some Turing chips have no RT cores.
    pub(crate) fn keeps_optix(self, context: &optix::Context) -> Result<bool, optix::Error> {
        Ok(self == Backend::Optix || context.has_rt_cores()? || pretends("rt-cores"))
    }
}

#[cfg(all(test, feature = "optix"))]
mod tests {
    use super::Backend::{Auto, Cuda, Optix};
    use super::optix::Error::{OldDriver, TooFar};

    #[test]
    fn auto_tries_optix_only_near_zero_and_where_there_may_be_rt_cores() {
        let (near, far) = ([[0.0; 3], [1e5; 3]], [[-1e6; 3], [0.0; 3]]);
        let [v100, t4, a100, rtx_3090, l40, h100, b200, rtx_5090] = [70, 75, 80, 86, 89, 90, 100, 120]
            .map(|architecture| Auto.tries_optix(architecture, near).unwrap());
        assert!(t4 && rtx_3090 && l40 && rtx_5090);
        assert!(!(v100 || a100 || h100 || b200));
        assert_eq!([Optix.tries_optix(90, far), Cuda.tries_optix(89, near)], [Ok(true), Ok(false)]);
        assert_eq!([Auto.tries_optix(89, far), Auto.tries_optix(90, far)], [Err(TooFar), Ok(false)]);
    }

    #[test]
    fn only_auto_falls_back_and_it_says_why() {
        let mut notes = Vec::new();
        assert_eq!(Optix.or_do::<(), _>("without", &mut notes, Err(OldDriver)), Err(OldDriver));
        assert_eq!(Auto.or_do::<(), _>("without", &mut notes, Err(OldDriver)), Ok(None));
        assert_eq!(notes, [format!("without: {OldDriver}")]);
    }
}
