//! Scenes and the trees of nodes in them. Nothing here recurses, as chains of nodes can be very long.

use glam::DAffine3;

use super::document::Document;
use super::json::Whole;
use super::transform;
use crate::import::ErrorKind;
use crate::import::fault::{At, Fault, Result, quoted, refuse};

/// The scene that is `wanted` by index or name; else the default; else the first, if there is one.
pub fn choose_scene(document: &Document, wanted: Option<&str>) -> Result<Option<usize>> {
    let scenes = &document.scenes;
    let Some(wanted) = wanted else {
        if scenes.len() == 0 {
            return Ok(None);
        }
        let default = document.scene.unwrap_or_default();
        return scenes.item("scenes", default).at("scene").map(|_| Some(default.0));
    };
    let by_name = || scenes.sound().find(|(_, scene)| scene.name.as_deref() == Some(wanted));
    let by_index = wanted.parse().ok().filter(|&index: &usize| index < scenes.len());
    if let Some(index) = by_index.or_else(|| Some(by_name()?.0)) {
        return Ok(Some(index));
    }
    const MAX_LISTED: usize = 20;
    let choices = scenes.sound().take(MAX_LISTED).map(|(index, scene)| match &scene.name {
        Some(name) => format!("{index} ({})", quoted(name)),
        None => index.to_string(),
    });
    let more = (scenes.len() > MAX_LISTED).then(|| "...".into());
    let choices = Vec::from_iter(choices.chain(more)).join(", ");
    let choices = if scenes.len() == 0 { "none" } else { &choices };
    refuse!(NoSuchScene, "there is no scene {}; the choices are {choices}", quoted(wanted))
}

/// A node that a walk has reached.
#[derive(Clone, Copy)]
pub struct Visit {
    pub node: usize,
    pub parent: Option<usize>,
    pub visible: bool,
}

/// A scene's nodes, known to form trees. The file's other nodes may be in any state.
pub struct Hierarchy {
    /// Depth-first, in the file's order.
    pub visits: Vec<Visit>,
    /// From each node's space to the scene's, or why that is unknown. `None` on or below a cycle.
    world: Vec<Option<Result<DAffine3>>>,
}

#[derive(Clone, Copy)]
enum Parent {
    Scene,
    Node(usize),
}

impl Hierarchy {
    pub fn new(document: &Document, scene: Option<usize>) -> Result<Hierarchy> {
        let mut hierarchy = Hierarchy { visits: Vec::new(), world: vec![None; document.nodes.len()] };
        if let Some(scene) = scene {
            hierarchy.walk(document, scene)?;
        }
        if hierarchy.visits.iter().any(|visit| document.nodes[visit.node].skin.is_some()) {
            hierarchy.place_outsiders(document);
        }
        Ok(hierarchy)
    }

    /// From the space of a visited node, or of a joint, to the scene's.
    pub fn world(&self, node: usize) -> Result<DAffine3> {
        let cycle = || refuse!(Invalid, "nodes[{node}]: the node's ancestors form a cycle");
        self.world[node].clone().unwrap_or_else(cycle)
    }

    /// Unity's exporters leave a parent outside the scene above its root. Viewers never see that parent.
    fn walk(&mut self, document: &Document, scene: usize) -> Result<()> {
        let mut parents = vec![None; document.nodes.len()];
        let roots = &document.scenes.item("scenes", Whole(scene))?.nodes;
        for &root in roots.iter() {
            document.nodes.item("nodes", root).at(format_args!("scenes[{scene}]"))?;
            if parents[root.0].replace(Parent::Scene).is_some() {
                refuse!(Invalid, "scenes[{scene}]: nodes[{root}] is listed twice");
            }
        }
        let mut stack = Vec::from_iter(roots.iter().rev().map(|root| (root.0, true)));
        while let Some((index, is_parent_visible)) = stack.pop() {
            let node = &document.nodes[index];
            let visible = is_parent_visible && !node.is_hidden();
            let parent = if let Some(Parent::Node(parent)) = parents[index] { Some(parent) } else { None };
            self.visits.push(Visit { node: index, parent, visible });
            let above = parent.map_or(Ok(DAffine3::IDENTITY), |parent| self.world(parent));
            self.place(document, index, above);
            for &child in node.children.iter().rev() {
                document.nodes.item("nodes", child).at(format_args!("nodes[{index}].children"))?;
                if parents[child.0].is_some() {
                    return Err(reached_again(child.0, index, scene, &parents));
                }
                parents[child.0] = Some(Parent::Node(index));
                stack.push((child.0, visible));
            }
        }
        Ok(())
    }

    /// A joint may lie outside the scene.
    fn place_outsiders(&mut self, document: &Document) {
        let nodes = &document.nodes;
        let children = |index| {
            let children = nodes.get(Whole(index)).into_iter().flat_map(|node| node.children.iter());
            children.map(|child| child.0).filter(|&child| child < nodes.len())
        };
        let mut parent_counts = vec![0usize; nodes.len()];
        (0..nodes.len()).flat_map(children).for_each(|child| parent_counts[child] += 1);
        // A node that cannot be read may be any other's parent.
        let unreadable = (0..nodes.len()).find_map(|index| nodes.item("nodes", Whole(index)).err());
        let above_roots = unreadable.map_or(Ok(DAffine3::IDENTITY), Err);

        let roots = (0..nodes.len()).filter(|&index| parent_counts[index] == 0);
        let mut stack = Vec::from_iter(roots.map(|root| (root, None)));
        while let Some((index, parent)) = stack.pop() {
            if self.world[index].is_some() {
                continue;
            }
            let above = match parent {
                None => above_roots.clone(),
                Some(parent) if parent_counts[index] == 1 => self.world(parent),
                Some(_) => {
                    Err(ErrorKind::Invalid.because(format_args!("nodes[{index}]: the node has two parents")))
                }
            };
            self.place(document, index, above);
            stack.extend(children(index).map(|child| (child, Some(index))));
        }
    }

    fn place(&mut self, document: &Document, index: usize, above: Result<DAffine3>) {
        let local = || transform::local(document.nodes.item("nodes", Whole(index))?, index);
        self.world[index] = Some(above.and_then(|above| Ok(above * local()?)));
    }
}

/// Why `parent` cannot have a `child` that the walk has met already.
fn reached_again(child: usize, parent: usize, scene: usize, parents: &[Option<Parent>]) -> Fault {
    let above =
        |&node: &usize| if let Some(Parent::Node(above)) = parents[node] { Some(above) } else { None };
    let cause = if std::iter::successors(Some(parent), above).any(|ancestor| ancestor == child) {
        "the node is its own ancestor, so the nodes form a cycle".into()
    } else {
        let first =
            above(&child).map_or_else(|| format!("scenes[{scene}]"), |first| format!("nodes[{first}]"));
        format!("the node has two parents, {first} and nodes[{parent}]; a scene's nodes must form trees")
    };
    ErrorKind::Invalid.because(cause).at(format_args!("nodes[{child}]"))
}
