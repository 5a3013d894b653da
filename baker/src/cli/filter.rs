//! The options that say what rays pass through.

use std::str::FromStr;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use raykiln_loader::{Cull, Filter, Selector, Tracer};

#[derive(clap::Args)]
#[command(next_help_heading = "What rays pass through (`inspect` lists the names)")]
pub struct FilterArgs {
    /// The nodes that match this glob, or the one with an index such as '#3', and their descendants (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = Selector::from_str)]
    ignore_node: Vec<Selector>,
    /// The materials that match this glob, or the one with an index such as '#3' (repeatable)
    #[arg(long, value_name = "PATTERN", value_parser = Selector::from_str)]
    ignore_material: Vec<Selector>,
    /// These instances, as hits count them (repeatable)
    #[arg(long, value_name = "INDEX[,...]", value_delimiter = ',', value_parser = parse_index)]
    ignore_instance: Vec<u32>,
    /// Every back or front; or the backs or fronts of the materials that are not double-sided
    #[arg(long, value_name = "MODE", value_parser = cull_parser())]
    cull: Option<Cull>,
    /// The points that stop less than this part of the light, such as those of glass
    #[arg(long, value_name = "0..1", value_parser = parse_fraction)]
    min_alpha: Option<f32>,
}

fn parse_index(text: &str) -> anyhow::Result<u32> {
    let index = text.trim().trim_start_matches('#').parse().ok();
    index.context("expected an index such as 3; for a name, give --ignore-node")
}

fn parse_fraction(text: &str) -> anyhow::Result<f32> {
    text.trim().parse().ok().filter(|it| (0.0..=1.0).contains(it)).context("expected a number from 0 to 1")
}

fn cull_parser() -> impl TypedValueParser<Value = Cull> {
    PossibleValuesParser::new(Cull::ALL.iter().map(|cull| cull.name())).try_map(|name| name.parse())
}

impl FilterArgs {
    /// The tracer that obeys these options, with its filter. With no option it has none, and keeps its speed.
    pub fn apply(&self, tracer: Tracer) -> anyhow::Result<(Tracer, Option<Filter>)> {
        let FilterArgs { ignore_node, ignore_material, ignore_instance, cull, min_alpha } = self;
        if ignore_node.is_empty()
            && ignore_material.is_empty()
            && ignore_instance.is_empty()
            && cull.is_none()
            && min_alpha.is_none()
        {
            return Ok((tracer, None));
        }
        let filter = tracer
            .filter()
            .ignore_nodes(ignore_node.iter().cloned())
            .ignore_materials(ignore_material.iter().cloned())
            .ignore_instances(ignore_instance.iter().copied())
            .cull(*cull)
            .min_alpha(min_alpha.unwrap_or_default())
            .build()?;
        Ok((tracer.filtered(&filter)?, Some(filter)))
    }
}
