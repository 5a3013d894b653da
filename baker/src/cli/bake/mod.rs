//! `raykiln bake`

mod args;
mod exports;
#[cfg(feature = "optix")]
mod optix;
mod orders;
mod programs;
mod report;

use std::path::{Path, PathBuf};

use raykiln_cache_format::{Destination, PendingFile};

pub use self::args::Args;
use self::orders::Order;
use crate::cli::destinations::Outputs;
use crate::cli::options::{Common, Sharing, misuse};
use crate::cli::tally::Tally;
use crate::cli::{opened, output};
use crate::{Baked, Baker, Error, depfile};

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let mut found = orders::all(args, common)?;
    let count = found.len();
    let sole_output =
        exports::assign(args.output.as_deref(), count, found.iter_mut().flat_map(|(_, order)| order))?;
    let outputs = Outputs::with_bundle(sole_output, &args.depfile, &args.scenes)?;
    let (baker, spinner) = opened::baker(common, args.backend.backend(), Sharing::FetchAndSend)?;
    let baker = baker.verify_hits(args.output.is_some() && !args.dry_run);
    let baker = args.options().apply(baker).map_err(|error| match error {
        Error::BadOption(message) => misuse(&message),
        other => other.into(),
    })?;

    let (mut tally, mut orders) = (Tally::of(count), Vec::new());
    for (name, order) in found {
        match order {
            Ok(order) => orders.push(order),
            Err(error) => spinner.suspend(|| tally.fail(&name, error)),
        }
    }
    let show =
        |index: usize| orders.get(index).map(|order| spinner.set_prefix(output::inert(&order.title())));
    if args.dry_run {
        for (index, order) in orders.iter().enumerate() {
            show(index);
            let told = forecast(&baker, order, common).and_then(|(is_current, words)| {
                spinner.suspend(|| output::print(words))?;
                Ok(if is_current { "up to date" } else { "out of date" })
            });
            spinner.suspend(|| tally.record(&order.names[0], told));
        }
        spinner.finish_and_clear();
        return tally.conclude(common);
    }

    let (depfile, mut rules) = (args.depfile.as_deref().map(PendingFile::create).transpose()?, Vec::new());
    // Under a limit, a later bake may evict an earlier one, so no path is known until the end.
    let mut held = (common.json && common.cache_limit().is_some()).then(Vec::new);
    show(0);
    baker.bake_all(&Vec::from_iter(orders.iter().map(Order::subject)), |index, baked| {
        let order = &orders[index];
        let delivered = baked.map_err(From::from).and_then(|baked| {
            spinner.set_message("export");
            outputs.spare(&baked.files)?;
            if depfile.is_some() {
                rules.extend(rule(order, &baked, args)?);
            }
            order
                .output
                .as_ref()
                .map(|output| export(&baked, output, sole_output.is_none(), args))
                .transpose()?;
            spinner.suspend(|| {
                opened::warn_of(&order.names[0], &baked);
                match &mut held {
                    Some(held) => held.push((report::json_of_bake(order, &baked), baked.path.clone())),
                    None => output::print(report::of_bake(order, &baked, common))?,
                }
                anyhow::Ok(())
            })?;
            Ok(report::words_for(baked.outcome))
        });
        spinner.suspend(|| tally.record(&order.names[0], delivered));
        show(index + 1);
    });
    spinner.finish_and_clear();
    held.into_iter().flatten().map(report::without_evicted_path).try_for_each(output::print)?;

    tally.conclude(common)?;
    Ok(depfile.map_or(Ok(()), |file| file.publish_bytes(&rules))?)
}

fn export(baked: &Baked, output: &Path, is_in_folder: bool, args: &Args) -> anyhow::Result<()> {
    if let Some(folder) = output.parent().filter(|_| is_in_folder) {
        std::fs::create_dir_all(folder).map_err(output::cannot_write(folder))?;
        let place = |name: &Path| Destination::of(name).ok();
        if args.depfile.as_deref().is_some_and(|depfile| place(depfile) == place(output)) {
            return Err(misuse(&format!("{} is named for two outputs", output.display())));
        }
    }
    baked.export(output)?;
    // Make has no `restat`, and would bake for ever a bundle that is older than its source.
    if args.depfile.is_some() && std::env::var_os("MAKELEVEL").is_some() && output.is_file() {
        let _ = output.canonicalize().and_then(|file| raykiln_cache_format::touch(&file));
    }
    Ok(())
}

/// Whether there is nothing to do, and what to print.
fn forecast(baker: &Baker, order: &Order, common: &Common) -> anyhow::Result<(bool, String)> {
    let forecast = baker.forecast(order.subject())?;
    let is_written =
        |output: &PathBuf| forecast.bundle.as_ref().is_some_and(|it| it.entry().is_exported_at(output));
    let stale_output = order.output.as_ref().filter(|output| !is_written(output)).map(AsRef::as_ref);
    Ok((
        forecast.bundle.is_some() && stale_output.is_none(),
        report::of_forecast(order, &forecast, stale_output, common),
    ))
}

/// Says which files the bake's product is made from.
fn rule(order: &Order, baked: &Baked, args: &Args) -> anyhow::Result<Vec<u8>> {
    let files = Vec::from_iter(order.bundle_file.iter().chain(&baked.files).cloned());
    Outputs::new(&args.depfile, &files)?;
    Ok(depfile::rule(order.output.as_ref().unwrap_or(&baked.path), &files)?)
}
