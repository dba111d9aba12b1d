//! A schema compiled to a graph, in which each reference is an edge.

use super::document::SchemaDocument;
use super::json::{Json, Object, Reshape};
use super::keywords::{ANYTHING, listed_values};
use super::references::{Location, Resolver};
use super::types::Types;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

pub(crate) type NodeId = usize;

/// The compiled form of a schema. Quotes, choices, patches, chunks, lifting and the repairs of a
/// run-time schema all query it.
#[derive(Debug)]
pub(crate) struct Schema {
    document: SchemaDocument,
    nodes: Vec<SchemaNode>,
    /// A reference whose target is not known here. It counts as allowing anything.
    unresolved: Option<String>,
}

/// One subschema. [`Schema::keywords`] has all that is not an edge or needed for each value.
#[derive(Debug)]
pub(crate) struct SchemaNode {
    /// The subschema's location in the document. `None` for [`Schema::ANY`].
    location: Option<Location>,
    /// What `type` allows.
    pub types: Types,
    /// The strings among the values of `enum` or `const`.
    pub names: HashSet<String>,
    pub reference: Option<NodeId>,
    pub any_of: Vec<NodeId>,
    pub one_of: Vec<NodeId>,
    pub all_of: Vec<NodeId>,
    /// The properties, in the schema's order.
    pub properties: Vec<(String, NodeId)>,
    property_ids: BTreeMap<String, NodeId>,
    /// Whether the subschema has the keyword `properties`, even if that is empty.
    pub lists_properties: bool,
    pub required: BTreeSet<String>,
    /// `additionalProperties`, unless that is a boolean.
    pub other_values: Option<NodeId>,
    /// `prefixItems`, or `items` as older drafts write a tuple.
    pub first_items: Vec<NodeId>,
    pub items: NodeId,
    /// In a lowered schema, how a value's form differs from the original.
    pub reshape: Option<Reshape>,
    leaves: OnceLock<Vec<NodeId>>,
}

impl Schema {
    /// The node that any value meets.
    pub const ANY: NodeId = 0;
    pub const ROOT: NodeId = 1;

    pub fn compile(json: &Json) -> Self {
        let document = SchemaDocument::of(json);
        let mut compiler = Compiler {
            root: &document.root,
            resolver: Resolver::new(&document.root),
            locations: vec![None, Some(Location::new())],
            ids: HashMap::from([(Location::new(), Self::ROOT)]),
            unresolved: None,
        };
        let mut nodes = Vec::new();
        while let Some(location) = compiler.locations.get(nodes.len()).cloned() {
            nodes.push(compiler.node(location));
        }
        Self {
            unresolved: compiler.unresolved,
            document,
            nodes,
        }
    }

    pub fn node(&self, id: NodeId) -> &SchemaNode {
        &self.nodes[id]
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len()
    }

    /// The subschema as it is written.
    pub fn keywords(&self, id: NodeId) -> &Object {
        keywords_at(&self.document.root, self.node(id).location.as_ref())
    }

    pub fn document(&self) -> &SchemaDocument {
        &self.document
    }

    pub fn unresolved_reference(&self) -> Option<&str> {
        self.unresolved.as_deref()
    }

    /// The nodes behind a node's reference and `anyOf`, in order.
    pub fn leaves(&self, id: NodeId) -> &[NodeId] {
        self.node(id).leaves.get_or_init(|| {
            let mut leaves = Vec::new();
            let mut seen = HashSet::new();
            let mut waiting = vec![id];
            while let Some(id) = waiting.pop() {
                let node = self.node(id);
                match node.reference {
                    _ if !seen.insert(id) => {}
                    Some(target) => waiting.push(target),
                    None if node.any_of.is_empty() => leaves.push(id),
                    None => waiting.extend(node.any_of.iter().rev()),
                }
            }
            leaves
        })
    }
}

impl SchemaNode {
    pub fn property(&self, name: &str) -> Option<NodeId> {
        self.property_ids.get(name).copied()
    }

    /// The node of an object's member. An object that lists properties is taken to have no others,
    /// unless it says so.
    pub fn member(&self, name: &str) -> Option<NodeId> {
        let is_open = self.types == Types::OBJECT && !self.lists_properties;
        let other = self.other_values.or(is_open.then_some(Schema::ANY));
        self.property(name).or(other)
    }

    pub fn item(&self, position: usize) -> NodeId {
        let own = self.first_items.get(position);
        own.copied().unwrap_or(self.items)
    }

    /// The nodes of the reference and the combinators, which describe the same value as this one.
    pub fn branches(&self) -> impl Iterator<Item = NodeId> {
        let combined = self.any_of.iter().chain(&self.one_of).chain(&self.all_of);
        self.reference.into_iter().chain(combined.copied())
    }

    /// The nodes that this one has an edge to, but for its properties.
    pub fn unnamed_edges(&self) -> impl Iterator<Item = NodeId> {
        let items = self.first_items.iter().copied().chain([self.items]);
        self.branches().chain(items).chain(self.other_values)
    }

    pub fn edges(&self) -> impl Iterator<Item = NodeId> {
        let properties = self.properties.iter().map(|(_, id)| *id);
        self.unnamed_edges().chain(properties)
    }
}

fn keywords_at<'a>(root: &'a Object, location: Option<&Location>) -> &'a Object {
    let keywords = location.and_then(|location| root.object_at(location));
    keywords.unwrap_or(&ANYTHING)
}

/// Numbers subschemas as it meets them. It does not recurse, since references may nest without limit.
struct Compiler<'a> {
    root: &'a Object,
    resolver: Resolver<'a>,
    /// The location of each node. Locations past the finished nodes are still to be read.
    locations: Vec<Option<Location>>,
    ids: HashMap<Location, NodeId>,
    unresolved: Option<String>,
}

impl Compiler<'_> {
    fn node(&mut self, location: Option<Location>) -> SchemaNode {
        let keywords = keywords_at(self.root, location.as_ref());
        let below = |keyword: &str| {
            let position = keywords
                .members
                .iter()
                .position(|(own, _)| own == keyword)?;
            Some([location.as_deref()?, &[position]].concat())
        };
        let properties = self.named_ids(below("properties"));
        let mut first_items = self.listed_ids(below("items"));
        if first_items.is_empty() {
            first_items = self.listed_ids(below("prefixItems"));
        }
        let names = listed_values(keywords).unwrap_or_default().iter();
        let types = keywords.get("type").and_then(Types::of_keyword);
        SchemaNode {
            types: types.unwrap_or(Types::ALL),
            names: names.filter_map(Json::as_str).map(str::to_owned).collect(),
            reference: self.target_of(keywords),
            any_of: self.listed_ids(below("anyOf")),
            one_of: self.listed_ids(below("oneOf")),
            all_of: self.listed_ids(below("allOf")),
            property_ids: properties.iter().cloned().collect(),
            properties,
            lists_properties: keywords.get("properties").is_some(),
            required: keywords.required().map(str::to_owned).collect(),
            other_values: below("additionalProperties").and_then(|own| self.id_of(own)),
            first_items,
            items: below("items")
                .and_then(|own| self.id_of(own))
                .unwrap_or(Schema::ANY),
            reshape: keywords.reshape,
            leaves: OnceLock::new(),
            location,
        }
    }

    /// The id of the subschema at `location`. `None` unless the value there is an object.
    fn id_of(&mut self, location: Location) -> Option<NodeId> {
        self.root.object_at(&location)?;
        let id = self.ids.entry(location).or_insert_with_key(|location| {
            self.locations.push(Some(location.clone()));
            self.locations.len() - 1
        });
        Some(*id)
    }

    /// The id of a child schema. A boolean schema counts as allowing anything.
    fn child_id(&mut self, parent: &[usize], position: usize) -> NodeId {
        let id = self.id_of([parent, &[position]].concat());
        id.unwrap_or(Schema::ANY)
    }

    fn listed_ids(&mut self, location: Option<Location>) -> Vec<NodeId> {
        let location = location.unwrap_or_default();
        let Some(Json::Array(schemas)) = self.root.value_at(&location) else {
            return Vec::new();
        };
        let positions = 0..schemas.len();
        positions.map(|at| self.child_id(&location, at)).collect()
    }

    fn named_ids(&mut self, location: Option<Location>) -> Vec<(String, NodeId)> {
        let location = location.unwrap_or_default();
        let Some(Json::Object(schemas)) = self.root.value_at(&location) else {
            return Vec::new();
        };
        let names = schemas.members.iter().map(|(name, _)| name.clone());
        let ids = (0..schemas.members.len()).map(|at| self.child_id(&location, at));
        names.zip(ids).collect()
    }

    fn target_of(&mut self, keywords: &Object) -> Option<NodeId> {
        // The target of a dynamic reference depends on the way to it, which a graph cannot hold.
        let dynamic = keywords
            .text("$dynamicRef")
            .or(keywords.text("$recursiveRef"));
        if let Some(reference) = dynamic {
            self.unresolved = Some(reference.to_owned());
        }
        let reference = keywords.text("$ref")?;
        let location = self.resolver.locate(reference);
        if location.is_none() {
            self.unresolved = Some(reference.to_owned());
        }
        let target = location.and_then(|location| self.id_of(location));
        Some(target.unwrap_or(Schema::ANY))
    }
}
