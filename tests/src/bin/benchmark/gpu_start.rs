//! From the start of a process to its first `cuda` hit, beside a process that only creates a context.

use raykiln_loader::Backend;

use crate::child::{Start, Task, alternate, spread, whole};
use crate::settings::Settings;
use crate::table::{Cell, Table};

const PHASES: [&str; 5] = ["context", "verify", "pipeline", "upload", "first ray"];

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    settings.gpu()?;
    let columns = ["scene", "bare context", "first hit", "÷ bare"].into_iter().chain(PHASES);
    let mut table = Table::new("Process start to the first `cuda` hit, ms", columns);
    for case in &settings.scenes.given {
        let baked = case.bake(Backend::Cuda)?;
        let start = Start::new(&baked.path, case.cache.folder(), &baked.bundle)?;
        let [bare, ours] =
            alternate([Task::BareContext, Task::FromBundle(start, "cuda".into())], settings.runs)?;
        let wholes = [whole(&bare).into(), whole(&ours).into(), Cell::ratio(whole(&ours), whole(&bare))];
        let phases =
            PHASES.map(|phase| spread(&ours, phase).map_or(Cell::Empty, |ms| Cell::Number(ms.median)));
        table.row(&case.name, wholes.into_iter().chain(phases));
    }
    Ok(vec![table.with_mean_of(settings.scenes.given.len())])
}
