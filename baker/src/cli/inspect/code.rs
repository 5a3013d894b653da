//! A bundle's programs and kernels.

use raykiln_cache_format::parts::cuda_pipeline::{ARCHITECTURE, KERNELS, KIND, Resources};
use raykiln_cache_format::parts::program::Compiled;
use raykiln_kernels::cuda::occupancy;
use raykiln_loader::Bundle;
use raykiln_loader::program::{Parameter, Program, Role};
use serde_json::{Value, json};

use crate::cli::output::inert;

/// A bundle's programs, each with whether it is for debugging, and the kernels of its cubins.
pub struct Code {
    programs: Vec<(Program, bool)>,
    kernels: Vec<(String, u32, Resources)>,
}

impl Code {
    pub fn of(bundle: &Bundle) -> anyhow::Result<Code> {
        let mut code = Code { programs: Vec::new(), kernels: Vec::new() };
        for Compiled { programs, settings, .. } in Compiled::all_in(bundle.entry())? {
            code.programs.extend(programs.into_iter().map(|program| (program, settings.is_debug != 0)));
        }
        for part in bundle.entry().targets.iter().filter(|part| part.kind() == KIND) {
            let architecture = part.record(&ARCHITECTURE)?;
            let kernels = part.records(&KERNELS)?;
            code.kernels.extend(kernels.iter().map(|it| (it.name().into(), architecture, it.resources)));
        }
        Ok(code)
    }

    pub fn programs_json(&self) -> Value {
        let parameter = |Parameter { name, role, element, offset, .. }: &Parameter| {
            let role = match role {
                Role::Value => "value",
                Role::Input => "input",
                Role::Output => "output",
            };
            json!({ "name": name, "role": role, "dtype": element.numpy_code(), "lanes": element.lanes, "offset": offset })
        };
        let program = |(program, is_debug): &(Program, bool)| {
            let parameters = Value::from_iter(program.parameters.iter().map(parameter));
            json!({ "name": program.name, "parameters": parameters, "parameter_bytes": program.parameter_bytes, "debug": is_debug })
        };
        self.programs.iter().map(program).collect()
    }

    pub fn kernels_json(&self) -> Value {
        let kernel = |(name, architecture, resources): &(String, u32, Resources)| {
            let (occupancy, limit) = occupancy(resources, *architecture).unzip();
            json!({
                "name": name,
                "target": format!("sm_{architecture}"),
                "registers": resources.registers,
                "spilled_bytes": spills(resources),
                "local_bytes": resources.local_bytes,
                "shared_bytes": resources.shared_bytes,
                "occupancy": occupancy,
                "limited_by": limit,
            })
        };
        self.kernels.iter().map(kernel).collect()
    }

    pub fn describe(&self, lines: &mut Vec<String>) {
        for (program, is_debug) in &self.programs {
            let remark = if *is_debug { ", DEBUG" } else { "" };
            lines.push(format!("program    {}{remark}", inert(&program.to_string())));
        }
        if !self.kernels.is_empty() {
            lines.push(
                "\n   GPU  registers  spilled B  local B  shared B  occupancy, limited by  kernel".into(),
            );
        }
        for (name, architecture, resources) in &self.kernels {
            let Resources { registers, local_bytes, shared_bytes, .. } = resources;
            let spilled = spills(resources).map_or("?".into(), |bytes| bytes.to_string());
            let occupancy = occupancy(resources, *architecture)
                .map_or("?".into(), |(part, limit)| format!("{:.0}%, {limit}", 100.0 * part));
            let target = format!("sm_{architecture}");
            lines.push(format!(
                "{target:>6} {registers:>10} {spilled:>10} {local_bytes:>8} {shared_bytes:>9} {occupancy:>22}  {}",
                inert(name)
            ));
        }
    }
}

fn spills(resources: &Resources) -> Option<u32> {
    Some(resources.spilled_bytes).filter(|&bytes| bytes != Resources::UNTOLD)
}
