//! The elements of one of VTK's XML files, each with its place.

use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Kind, quoted};
use crate::error::{Error, Result};

/// Dropping a deeper tree could overflow the stack.
const DEEPEST: usize = 32;

/// An XML element.
pub struct Tag<'a> {
    pub name: String,
    attributes: FxHashMap<String, String>,
    pub place: Cursor<'a>,
    pub text: Option<Cursor<'a>>,
    pub children: Vec<Tag<'a>>,
}

impl<'a> Tag<'a> {
    fn new(start: &BytesStart, place: Cursor<'a>) -> Result<Self> {
        let attributes = start.attributes().map(|attribute| match attribute {
            Ok(attribute) => Ok((attribute.key.0.into(), attribute.value.trim().into())),
            Err(error) => Err(place.fault(error)),
        });
        let (name, attributes) = (start.name().0.into(), attributes.collect::<Result<_>>()?);
        Ok(Self { name, attributes, place, text: None, children: Vec::new() })
    }

    /// Empty if it is missing.
    pub fn attribute(&self, key: &str) -> &str {
        self.attributes.get(key).map_or("", String::as_str)
    }

    pub fn bad_attribute(&self, key: &str, expected: &str) -> Error {
        let value = quoted(self.attribute(key).as_bytes());
        self.place.fault(format!("`{key}` is {value}, but must be {expected}"))
    }

    pub fn count(&self, key: &str) -> Result<usize> {
        self.attribute(key).parse().map_err(|_| self.bad_attribute(key, "a whole number"))
    }

    pub fn kind(&self, key: &str) -> Result<Kind> {
        Ok(match self.attribute(key) {
            "Float32" => Kind::Float,
            "Float64" => Kind::Double,
            "Int8" => Kind::Signed(1),
            "Int16" => Kind::Signed(2),
            "Int32" => Kind::Signed(4),
            "Int64" => Kind::Signed(8),
            "UInt8" => Kind::Unsigned(1),
            "UInt16" => Kind::Unsigned(2),
            "UInt32" => Kind::Unsigned(4),
            "UInt64" => Kind::Unsigned(8),
            _ => return Err(self.bad_attribute(key, "a type such as `Float32`")),
        })
    }

    /// The child that is this element, or the array that has this `Name`.
    pub fn child(&self, name: &str) -> Result<&Self> {
        let child =
            self.children.iter().find(|tag| tag.name == name || tag.attribute("Name") == name);
        child.ok_or_else(|| self.place.fault(format!("`{}` has no `{name}`", self.name)))
    }
}

/// The root element. Appended data, which is not XML, is the text of its last child.
pub fn read_tree(file: Cursor) -> Result<Tag> {
    let (mut xml, mut open) = (quick_xml::Reader::from_reader(file.rest()), Vec::<Tag>::new());
    xml.config_mut().expand_empty_elements = true;
    loop {
        let start = xml.buffer_position() as usize;
        let event = xml.read_event();
        let place = file.within(start..xml.buffer_position() as usize);
        match event.map_err(|error| place.cut_short(error))? {
            Event::Start(_) if open.len() == DEEPEST => {
                return Err(place.fault("the elements are nested too deeply"));
            }
            Event::Start(tag) if let ([root], "AppendedData") = (&mut open[..], tag.name().0) => {
                let data =
                    appended_data(file.within(xml.buffer_position() as usize..file.rest().len()))?;
                root.children.push(Tag { text: Some(data), ..Tag::new(&tag, place)? });
                return Ok(open.remove(0));
            }
            Event::Start(tag) => open.push(Tag::new(&tag, place)?),
            Event::End(_) if let Some(tag) = open.pop() => match open.last_mut() {
                Some(parent) => parent.children.push(tag),
                None => return Ok(tag),
            },
            Event::Text(_)
                if let Some(tag) = open.last_mut()
                    && !place.rest().trim_ascii().is_empty() =>
            {
                tag.text.get_or_insert(place);
            }
            Event::Eof => return Err(place.unexpected(b"", "`</VTKFile>`")),
            _ => {}
        }
    }
}

/// What follows the underscore.
fn appended_data(mut rest: Cursor) -> Result<Cursor> {
    if !rest.rest().trim_ascii_end().ends_with(b"</VTKFile>") {
        return Err(rest.cut_short("`</VTKFile>` should follow the appended data"));
    }
    match rest.take(rest.rest().len() - rest.rest().trim_ascii_start().len() + 1)? {
        [.., b'_'] => Ok(rest),
        found => Err(rest.unexpected(found.trim_ascii(), "`_`")),
    }
}
