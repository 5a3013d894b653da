//! What a module's text tells of it.

/// Fast math or not, CUDA's own sine and cosine multiply a huge angle by this, in double precision.
const ANGLE_REDUCTION: &str = "0d3BF921FB54442D19";

/// What follows the directives that begin a module.
pub fn body(ptx: &str) -> &str {
    ptx.split_once(".address_size 64").map_or(ptx, |(_, body)| body)
}

/// A declaration or a definition of a function or a variable.
pub struct Statement<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// Those of one of our own modules, in order.
pub fn statements(ptx: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut rest = body(ptx);
    std::iter::from_fn(move || {
        rest = &rest[rest.find("\n.")? + 1..];
        let (text, line) =
            (&rest[..rest.find("\n.").map_or(rest.len(), |end| end + 1)], rest.lines().next()?);
        // What comes before the name is directives, their numbers, and a function's result.
        let is_name = |word: &&str| word.starts_with(['_', 'r']);
        let name = line.split([' ', '(', '[', ';']).find(is_name)?;
        // The comment that ends it names the next.
        Some(Statement { name, text: text.split("\t// .").next()? })
    })
}

/// The major and minor version of the CUDA that wrote it.
pub fn compiler_version(ptx: &str) -> Option<(u32, u32)> {
    let (release, _) = ptx.split_once("// Cuda compilation tools, release ")?.1.split_once(',')?;
    let (major, minor) = release.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// Its kernels, in order.
pub fn kernel_names(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| Some(line.strip_prefix(".visible .entry ")?.split_once('(')?.0))
}

/// The fewest registers that one of its kernels is limited to.
pub fn register_limit(ptx: &str) -> Option<usize> {
    ptx.lines().filter_map(|line| line.strip_prefix(".maxnreg ")?.parse().ok()).min()
}

/// Whether a program asks for the glTF ids of its hits, or filters by them.
pub fn uses_ids(ptx: &str) -> bool {
    takes_bare_hits(ptx)
        || ["raykiln_hit_ids", "raykiln_hit_opacity"].iter().any(|name| ptx.contains(name))
        || uses_attributes(ptx)
        || uses_own_tree(ptx)
}

/// Whether it asks for their attributes.
pub fn uses_attributes(ptx: &str) -> bool {
    ptx.contains("raykiln_hit_attributes")
}

/// Whether it asks what is inside.
pub fn uses_windings(ptx: &str) -> bool {
    ptx.contains("raykiln_tree_winding_number")
}

/// Whether it asks for the ids of a hit that does not know its body.
pub fn takes_bare_hits(ptx: &str) -> bool {
    ptx.contains("raykiln_gltf_ids")
}

/// Whether it traces a ray that has no scope, and so no environment.
pub fn traces_unscoped(ptx: &str) -> bool {
    ptx.contains("raykiln_closest_hit") || ptx.contains("raykiln_occluded")
}

/// Whether a program walks our own tree even on `optix`.
pub fn uses_own_tree(ptx: &str) -> bool {
    ptx.contains("raykiln_tree_")
}

/// False where OptiX is sure to refuse a program: it has no shared memory.
pub fn suits_optix(ptx: &str) -> bool {
    !ptx.contains(".shared")
}

/// The name and bytes of each array that raykiln's header has left in a program.
pub fn own_variables(ptx: &str) -> impl Iterator<Item = (&str, Vec<u8>)> {
    ptx.lines().filter_map(variable)
}

/// Reads a line such as `.global .align 4 .b8 name[8] = {1, 0, 2};`, which omits the last zeros.
fn variable(line: &str) -> Option<(&str, Vec<u8>)> {
    let (name, rest) = line.strip_prefix(".global ")?.split_once(" .b8 ")?.1.split_once('[')?;
    let (length, values) = rest.split_once(']').filter(|_| name.starts_with("raykiln_"))?;
    let mut bytes =
        Vec::from_iter(values.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()));
    bytes.resize(length.parse().ok()?, 0);
    Some((name, bytes))
}

/// How many instructions do arithmetic in double precision, which most GPUs are 32 to 64 times slower at.
pub fn double_operations(ptx: &str) -> usize {
    const ARITHMETIC: [&str; 9] = ["add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt"];
    let is_double = |line: &&str| {
        let mut parts = line.split_whitespace().next().unwrap_or_default().split('.');
        parts.next().is_some_and(|operation| ARITHMETIC.contains(&operation))
            && parts.next_back() == Some("f64")
    };
    ptx.lines().filter(is_double).filter(|line| !line.contains(ANGLE_REDUCTION)).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn kernels_are_found_in_the_ptx() {
        let names: Vec<_> = super::kernel_names(crate::ptx::BUILD).collect();
        assert_eq!(
            names,
            ["plant_trees", "split_nodes", "split_huge_nodes", "join_nodes", "measure_trees", "emit_nodes"]
        );
    }
}
