//! The names and parameters of a file's programs.

use raykiln_cache_format::parts::program::{Description, MAX_NAME_BYTES, Signature};
use raykiln_kernels::ptx;

/// Reads the variables that `RAYKILN_PROGRAM` leaves for this.
pub fn signatures(ptx: &str) -> Result<Vec<Signature>, String> {
    let variables = Vec::from_iter(ptx::own_variables(ptx));
    let mut signatures = Vec::new();
    for (variable, bytes) in &variables {
        let Some(name) = variable.strip_prefix("raykiln_signature_") else { continue };
        let list =
            variables.iter().find(|(other, _)| other.strip_prefix("raykiln_parameters_") == Some(name));
        let found = list.and_then(|(_, list)| signature(name, bytes, list));
        let found = found.ok_or_else(|| format!("write the parameters of {name} out, with no macro"))?;

        let names = Vec::from_iter(found.parameters.iter().map(|(name, _)| name.as_str()));
        if let Some(long) = names.iter().chain([&name]).find(|name| name.len() > MAX_NAME_BYTES) {
            return Err(format!("the name {long} is longer than {MAX_NAME_BYTES} bytes"));
        }
        if let Some(index) = (0..names.len()).find(|&index| names[..index].contains(&names[index])) {
            return Err(format!("give each parameter of {name} a name: two end in {}", names[index]));
        }
        signatures.push(found);
    }
    let advice = "include <raykiln.cuh>, and write RAYKILN_PROGRAM(name, parameters) { ... }";
    if signatures.is_empty() { Err(format!("it has no program: {advice}")) } else { Ok(signatures) }
}

/// `None` unless `list` names each parameter that `bytes` describe.
fn signature(name: &str, bytes: &[u8], list: &[u8]) -> Option<Signature> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    let (&parameter_bytes, descriptions) = words.split_first()?;
    let descriptions: &[Description] = descriptions.as_chunks().0.split_last()?.1;
    let names = parameter_names(String::from_utf8_lossy(list).trim_end_matches('\0'));
    let parameters = Vec::from_iter(names.into_iter().zip(descriptions.iter().copied()));
    (parameters.len() == descriptions.len()).then(|| Signature {
        name: name.into(),
        parameters,
        parameter_bytes,
    })
}

/// The last word of each declaration in a list, outside any brackets.
fn parameter_names(list: &str) -> Vec<String> {
    let mut depth = 0;
    let is_outside = |character: &char| {
        depth += i32::from("<([{".contains(*character)) - i32::from(">)]}".contains(*character));
        depth == 0
    };
    let outside = String::from_iter(list.chars().filter(is_outside));
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    let last_words = outside.split(',').filter_map(|it| it.rsplit(is_gap).find(|word| !word.is_empty()));
    last_words.map(String::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_parameter_is_named_by_its_last_word() {
        let list =
            "const Pair<int, 2>& pair, float * __restrict__ out_2, unsigned long long n, float table[4]";
        assert_eq!(super::parameter_names(list), ["pair", "out_2", "n", "table"]);
        assert_eq!(super::parameter_names(""), [""; 0]);
    }
}
