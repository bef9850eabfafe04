//! Changing any value of a scene by its path.

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, Item, Table, Value};

use super::source::explain;
use super::{Scene, values};
use crate::error::{Error, Result, refuse, suggestion};

/// What [`Scene::set`] takes: a number, a flag, a word or a vector.
#[derive(Clone, Debug)]
pub struct NewValue(Option<Value>);

impl NewValue {
    /// From a value as in a TOML file. Words need no quotes, and `default` stands for the path's default.
    pub fn from_text(text: &str) -> Self {
        match (text.trim(), text.trim().parse::<Value>()) {
            ("default", _) => Self(None),
            (_, Ok(value)) => Self(Some(value)),
            (text, _) => text.parse::<f64>().map_or(text.into(), Self::from),
        }
    }
}

impl TryFrom<&serde_json::Value> for NewValue {
    type Error = Error;

    /// Null stands for the path's default.
    fn try_from(value: &serde_json::Value) -> Result<Self> {
        let written =
            (!value.is_null()).then(|| value.serialize(toml_edit::ser::ValueSerializer::new()));
        written
            .transpose()
            .map(Self)
            .map_err(|error| Error::Input(format!("{value} is no value of a scene: {error}")))
    }
}

macro_rules! new_value_from {
    ($($type:ty),*) => {$(
        impl From<$type> for NewValue {
            fn from(value: $type) -> Self {
                Self(Some(value.into()))
            }
        }
    )*};
}
new_value_from!(f64, i64, bool, &str);

impl<const N: usize> From<[f64; N]> for NewValue {
    fn from(components: [f64; N]) -> Self {
        Self(Some(Value::from_iter(components)))
    }
}

/// A new value, or none, for a place in a scene's tree. See [`Fault`](super::source::Fault).
#[derive(Clone, Debug)]
pub struct Edit {
    pub place: String,
    value: Option<Value>,
}

fn child<'a>(item: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    let Ok(index) = key.parse::<usize>() else {
        return (item.is_table_like() || item.is_none()).then(|| item.get_mut(key))?;
    };
    item.get_mut(index)
}

/// The index of the longest name that a path starts with, and the rest. A name may itself have dots.
fn split_name<'a, 'n>(
    names: impl Iterator<Item = &'n str>,
    path: &'a str,
) -> Option<(usize, &'a str)> {
    let rests = names
        .enumerate()
        .filter_map(|(index, name)| Some((index, path.strip_prefix(name)?.strip_prefix('.')?)));
    rests.min_by_key(|(_, rest)| rest.len())
}

impl Edit {
    /// Tells only that a place has changed. The scene's source then no longer gives the scene.
    pub fn unknown(place: String) -> Self {
        Self { place, value: None }
    }

    /// The document is the table that the first `depth` keys of the place lead to.
    pub fn apply(&self, document: &mut DocumentMut, depth: usize) -> Option<()> {
        let keys: Vec<&str> = self.place.split('.').skip(depth).collect();
        let (last, tables) = keys.split_last()?;
        if let ["pair", index, "bodies"] = keys[..] {
            let pairs = document.entry("pair").or_insert(Item::ArrayOfTables(Default::default()));
            if pairs.get(index.parse::<usize>().ok()?).is_none() {
                match pairs {
                    Item::ArrayOfTables(tables) => tables.push(Table::new()),
                    inline => inline.as_array_mut()?.push(toml_edit::InlineTable::new()),
                }
            }
        }
        document.entry(keys[0]).or_insert(Item::Table(Table::new()));
        let table = tables.iter().try_fold(document.as_item_mut(), |item, key| child(item, key))?;
        let Some(mut value) = self.value.clone() else {
            table.as_table_like_mut().map(|table| table.remove(last));
            return Some(());
        };
        let item = child(table, last)?;
        // The old value's spacing and comment stay.
        *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *item = Item::Value(value);
        Some(())
    }
}

/// Makes edits to a table of the scene, which the first `depth` keys of their places lead to.
fn rewrite<T: Serialize + DeserializeOwned>(
    table: &mut T,
    edits: &[Edit],
    depth: usize,
) -> Result<(), String> {
    let mut document = toml_edit::ser::to_document(table).map_err(|error| error.to_string())?;
    for edit in edits {
        edit.apply(&mut document, depth).ok_or("the scene has no such place")?;
    }
    *table = toml_edit::de::from_document(document).map_err(|error| error.message().to_owned())?;
    Ok(())
}

impl Scene {
    /// Sets the value at a path, such as `"contact.friction"` or `"ball.velocity.x"`.
    ///
    /// ```
    /// use osculate::{Body, Scene, Shape};
    ///
    /// let mut scene = Scene::new(1.0);
    /// scene.add(Body::rigid("ball", Shape::sphere(0.1)));
    /// scene.set("ball.velocity.z", -2.0)?;
    /// assert_eq!(scene.get("ball.velocity.z")?, -2.0);
    /// assert_eq!(scene.get("ball.contact.friction")?, 0.5);
    /// # Ok::<(), osculate::Error>(())
    /// ```
    pub fn set(&mut self, path: &str, value: impl Into<NewValue>) -> Result<()> {
        match value.into().0 {
            None => self.unset(path),
            value => self.change(path, value),
        }
    }

    /// Puts the value at a path back to its default.
    pub fn unset(&mut self, path: &str) -> Result<()> {
        // Removing a key that does not exist would pass in silence; setting it does not.
        match self.clone().set(path, 1) {
            Err(Error::Input(message)) if message.contains("unknown key") => {
                Err(Error::Input(message))
            }
            _ => self.change(path, None),
        }
    }

    /// Adds a `body`, a `joint`, a `pair` or an `include` from its keys, as a scene file has them.
    pub fn add_table(&mut self, table: &str, keys: &serde_json::Value) -> Result<()> {
        fn push<T: DeserializeOwned>(
            list: &mut Vec<T>,
            table: &str,
            keys: &serde_json::Value,
        ) -> Result<usize> {
            let name =
                keys["name"].as_str().map_or(table.into(), |name| format!("{table} `{name}`"));
            list.push(T::deserialize(keys).map_err(|error| {
                Error::Input(format!("cannot add the {name}: {}", explain(&error.to_string())))
            })?);
            Ok(list.len() - 1)
        }
        let name = keys["name"].as_str().unwrap_or_default();
        if (table == "body" && self.bodies.iter().any(|body| body.name == name))
            || (table == "joint" && self.joints.iter().any(|joint| joint.name == name))
        {
            refuse!("the scene has a {table} `{name}` already; remove it first, or set its values");
        }
        let mut includes = Vec::new();
        let index = match table {
            "body" => push(&mut self.bodies, table, keys)?,
            "joint" => push(&mut self.joints, table, keys)?,
            "pair" => push(&mut self.pairs, table, keys)?,
            "include" => {
                return push(&mut includes, table, keys).and_then(|_| self.include(&includes[0]));
            }
            _ => refuse!("a scene has no list `{table}`"),
        };
        self.edits.push(Edit::unknown(format!("{table}.{index}")));
        Ok(())
    }

    /// Removes a body with its joints and pairs, or else a joint. The ids of those after it change.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        match (self.body(name), self.joint(name)) {
            (Ok(body), _) => {
                self.bodies.remove(body.0);
                self.joints.retain(|joint| joint.parent != name && joint.child != name);
                self.pairs.retain(|pair| pair.bodies.iter().all(|own| own != name));
                self.distances.retain(|given| given.0 != body.0);
                self.distances
                    .iter_mut()
                    .for_each(|given| given.0 -= usize::from(given.0 > body.0));
            }
            (_, Ok(joint)) => drop(self.joints.remove(joint.0)),
            (Err(unknown), _) => return Err(unknown),
        }
        self.edits.extend(["body", "joint", "pair"].map(|list| Edit::unknown(list.into())));
        Ok(())
    }

    /// As [`set`](Self::set), with a value [from text](NewValue::from_text).
    pub fn set_text(&mut self, path: &str, text: &str) -> Result<()> {
        self.set(path, NewValue::from_text(text))
    }

    fn change(&mut self, path: &str, value: Option<Value>) -> Result<()> {
        for energy in &mut self.energies {
            for (name, number) in &mut energy.parameters {
                if values::spells(&[&energy.name, name], path) {
                    let new = value
                        .as_ref()
                        .and_then(|v| v.as_float().or(v.as_integer().map(|whole| whole as f64)));
                    *number =
                        new.ok_or_else(|| Error::Input(format!("`{path}` needs a number")))?;
                    return Ok(());
                }
            }
        }
        let mut edits = self.edits_for(path, value)?;
        let mut outcome = self.apply(&edits);
        if outcome.is_err()
            && let Some(whole) = self.whole_vector(path)?
        {
            edits.insert(edits.len() - 1, whole);
            outcome = self.apply(&edits);
        }
        outcome
            .map_err(|cause| Error::Input(format!("cannot set `{path}`: {}", explain(&cause))))?;
        self.edits.extend(edits);
        Ok(())
    }

    /// Rewrites the one table that some edits are in, so that their cost does not grow with the scene.
    fn apply(&mut self, edits: &[Edit]) -> Result<(), String> {
        let mut keys = edits[0].place.split('.');
        match (keys.next(), keys.next().and_then(|index| index.parse::<usize>().ok())) {
            (Some("body"), Some(index)) => rewrite(&mut self.bodies[index], edits, 2),
            (Some("joint"), Some(index)) => rewrite(&mut self.joints[index], edits, 2),
            (Some("contact"), _) => rewrite(&mut self.contact, edits, 1),
            (Some("simulation"), _) => rewrite(&mut self.simulation, edits, 1),
            _ => {
                let mut rest =
                    Self { units: self.units, pairs: self.pairs.clone(), ..Self::default() };
                rewrite(&mut rest, edits, 0)?;
                (self.units, self.pairs) = (rest.units, rest.pairs);
                Ok(())
            }
        }
    }

    /// The names of the components of the vector at a place.
    fn components(&self, vector: &str) -> &'static [&'static str] {
        match vector {
            _ if vector.ends_with("orientation") => &values::QUATERNION,
            _ if vector.ends_with("solref") => &["0", "1"],
            _ if vector.ends_with("solimp") => &["0", "1", "2", "3", "4"],
            _ => &values::AXES[..self.dimension()],
        }
    }

    /// Writes out the vector that a path is a component of, which may be left at its default.
    fn whole_vector(&self, path: &str) -> Result<Option<Edit>> {
        let place = self.place_of(path, &mut Vec::new())?;
        let (table, key) = place.rsplit_once('.').unwrap_or_default();
        let (names, vector) = (self.components(table), &path[..path.len() - key.len()]);
        if !names.contains(&key) {
            return Ok(None);
        }
        let components = names.iter().map(|name| self.get(&format!("{vector}{name}")));
        let value = Some(Value::from_iter(components.collect::<Result<Vec<_>>>()?));
        Ok(Some(Edit { place: table.into(), value }))
    }

    fn edits_for(&self, path: &str, value: Option<Value>) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        let place = self.place_of(path, &mut edits)?;
        let (table, key) = place.rsplit_once('.').unwrap_or_default();
        if let Some(index) = self.components(table).iter().position(|name| *name == key) {
            if value.is_none() {
                refuse!("`{path}` is one component; unset the whole vector, or give a number");
            }
            edits.push(Edit { place: format!("{table}.{index}"), value });
            return Ok(edits);
        }
        if let Some(rival) = [("mass", "density"), ("density", "mass")]
            .iter()
            .find(|pair| pair.0 == key && value.is_some())
        {
            edits.push(Edit { place: format!("{table}.{}", rival.1), value: None });
        }
        edits.push(Edit { place, value });
        Ok(edits)
    }

    /// A path's place in the tree. A pair that the scene does not list yet is added to `edits`.
    fn place_of(&self, path: &str, edits: &mut Vec<Edit>) -> Result<String> {
        if path.starts_with("simulation.") || path.starts_with("contact.") {
            return Ok(path.into());
        }
        if let Some((names, key)) = self.pair_in(path)? {
            let index = self.listed_pair(names).unwrap_or_else(|| {
                edits.push(Edit {
                    place: format!("pair.{}.bodies", self.pairs.len()),
                    value: Some(Value::from_iter(names)),
                });
                self.pairs.len()
            });
            return Ok(format!("pair.{index}.{key}"));
        }
        let joint_in = |path: &str| {
            let (joint, key) =
                split_name(self.joints.iter().map(|joint| joint.name.as_str()), path)?;
            Some(format!("joint.{joint}.{key}"))
        };
        match (path.strip_prefix("joint.").and_then(joint_in), self.split_body(path)) {
            (Some(place), _) => Ok(place),
            (_, Ok((body, key))) => Ok(format!("body.{body}.{key}")),
            _ if path.starts_with("units.") => Ok(path.into()),
            (_, Err(error)) => joint_in(path).ok_or(error),
        }
    }

    /// The two names and the key of a path `pair.FIRST.SECOND.KEY`.
    pub(super) fn pair_in<'a>(&'a self, path: &'a str) -> Result<Option<([&'a str; 2], &'a str)>> {
        let Some(rest) = path.strip_prefix("pair.") else { return Ok(None) };
        let (first, rest) = self.split_body(rest)?;
        let (second, key) = self.split_body(rest)?;
        Ok(Some(([first, second].map(|body| self.bodies[body].name.as_str()), key)))
    }

    pub(super) fn listed_pair(&self, [a, b]: [&str; 2]) -> Option<usize> {
        self.pairs.iter().position(|pair| pair.bodies == [a, b] || pair.bodies == [b, a])
    }

    /// The body that a path starts with, and the rest.
    fn split_body<'a>(&self, path: &'a str) -> Result<(usize, &'a str)> {
        if let Some(split) = split_name(self.bodies.iter().map(|body| body.name.as_str()), path) {
            return Ok(split);
        }
        let Some((first, _)) = path.strip_prefix("joint.").unwrap_or(path).split_once('.') else {
            refuse!("`{path}` is not a whole path, such as `contact.friction` or `BODY.mass`");
        };
        let joints = self.joints.iter().map(|joint| joint.name.as_str());
        let known = self.bodies.iter().map(|body| body.name.as_str()).chain(joints).chain([
            "simulation",
            "contact",
            "pair",
        ]);
        refuse!("the scene has nothing named `{first}`, in `{path}`{}", suggestion(first, known));
    }
}
