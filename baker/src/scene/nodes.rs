//! The source's hierarchy, which filters select from. It moves nothing: an instance has its whole transform.

use foldhash::HashSet;
use raykiln_cache_format::parts::scene::NONE;

use crate::Error;

/// One node of the source. Its name is in [`Scene::node_names`](super::Scene::node_names).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// Its index in the source, as an instance's `source_node` has it.
    pub source_node: u32,
    /// Its parent's index in the source. A root has none.
    pub parent: Option<u32>,
}

impl Node {
    /// A root, or a child of `parent`.
    pub fn new(source_node: u32, parent: Option<u32>) -> Node {
        Node { source_node, parent }
    }
}

/// Fails unless the nodes form trees that hold the node of each instance. A scene need list no nodes at all.
pub fn check(nodes: &[Node], of_instances: impl Iterator<Item = Option<u32>>) -> Result<(), Error> {
    if nodes.is_empty() {
        return Ok(());
    }
    let mut listed = HashSet::default();
    for &Node { source_node, parent } in nodes {
        let fault = if parent.is_some_and(|parent| !listed.contains(&parent)) {
            "is not listed after its parent"
        } else if source_node == NONE {
            "has the index that stands for no node"
        } else if !listed.insert(source_node) {
            "is listed twice"
        } else {
            continue;
        };
        return Err(Error::BadScene(format!("node {source_node} {fault}")));
    }
    match of_instances.flatten().find(|node| !listed.contains(node)) {
        Some(node) => Err(Error::BadScene(format!("node {node} places an instance, but is not listed"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_must_form_trees_that_hold_the_instances() {
        let fault = |nodes: &[Node]| check(nodes, [None, Some(2)].into_iter()).err().map(|it| it.to_string());
        let (root, child) = (Node::new(7, None), Node::new(2, Some(7)));
        assert_eq!([fault(&[]), fault(&[root, child])], [None, None]);
        assert!(fault(&[child, root]).unwrap().contains("node 2 is not listed after its parent"));
        assert!(fault(&[root, child, child]).unwrap().contains("node 2 is listed twice"));
        assert!(fault(&[root]).unwrap().contains("node 2 places an instance"));
    }
}
