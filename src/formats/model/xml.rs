//! An XML tree that knows its lines, and which of its parts have been read.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::error::{Error, Result};

const DEEPEST: usize = 200;
const LARGEST: f64 = 1e20;
/// A limit as far as this is none.
pub const UNLIMITED: f64 = 1e16;

#[derive(Debug)]
struct Attribute {
    key: String,
    value: String,
    read: Cell<bool>,
}

#[derive(Debug)]
pub struct Element {
    pub tag: String,
    pub file: Rc<PathBuf>,
    line: usize,
    attributes: Vec<Attribute>,
    children: Vec<Element>,
    text: String,
    read: Cell<bool>,
}

impl Element {
    fn open(start: &BytesStart, file: &Rc<PathBuf>, line: usize) -> Result<Self, String> {
        let attributes = start.attributes().map(|attribute| {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = unescape(&attribute.value).map_err(|error| error.to_string())?;
            Ok(Attribute {
                key: attribute.key.0.into(),
                value: value.trim().into(),
                read: false.into(),
            })
        });
        let (attributes, tag) =
            (attributes.collect::<Result<_, String>>()?, start.name().0.to_owned());
        if tag.starts_with("xacro:") {
            return Err(format!(
                "<{tag}> is a macro: expand the file first, with `xacro FILE > MODEL.urdf`"
            ));
        }
        let (children, text, read) = Default::default();
        Ok(Self { tag, file: Rc::clone(file), line, attributes, children, text, read })
    }

    /// The root element. A prefix needs no declaration, and a comment may hold `--`.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let (mut reader, file) = (quick_xml::Reader::from_str(text), Rc::new(path.to_owned()));
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut root, mut line, mut counted) = (Vec::<Self>::new(), None, 1, 0);
        loop {
            let at = reader.buffer_position() as usize;
            line += text.as_bytes()[counted..at].iter().filter(|byte| **byte == b'\n').count();
            counted = at;
            let fault = |cause: String| Error::Input(format!("{}:{line}: {cause}", path.display()));
            let content = match reader
                .read_event()
                .map_err(|error| fault(format!("this is not whole XML: {error}")))?
            {
                Event::Start(_) if open.len() == DEEPEST => {
                    return Err(fault(format!(
                        "elements are nested deeper than the limit of {DEEPEST}"
                    )));
                }
                Event::Start(_) if root.is_some() => {
                    return Err(fault("a second root element follows the first".into()));
                }
                Event::Start(start) => {
                    open.push(Self::open(&start, &file, line).map_err(fault)?);
                    continue;
                }
                Event::End(_) => {
                    match (open.pop(), open.last_mut()) {
                        (closed, Some(parent)) => parent.children.extend(closed),
                        (closed, None) => root = closed,
                    }
                    continue;
                }
                Event::Text(content) => content.into_inner().into_owned(),
                Event::CData(content) => content.into_inner().into_owned(),
                Event::GeneralRef(name) => unescape(&format!("&{};", &*name))
                    .map_err(|error| fault(error.to_string()))?
                    .into_owned(),
                Event::Eof => {
                    return match open.last() {
                        Some(last) => Err(fault(format!(
                            "the file is cut short: <{}> of line {} has no end",
                            last.tag, last.line
                        ))),
                        None => root.ok_or_else(|| fault("there is no XML element".into())),
                    };
                }
                _ => continue,
            };
            open.last_mut().into_iter().for_each(|element| element.text += &content);
        }
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}: <{}> {cause}", self.place(), self.tag))
    }

    /// The children that have one of these tags. Each counts as read once it is yielded.
    pub fn all<'a>(&'a self, tags: &[&str]) -> impl Iterator<Item = &'a Self> {
        let found = self.children.iter().filter(move |child| tags.contains(&&*child.tag));
        found.inspect(|child| child.read.set(true))
    }

    /// The first element down a path of tags, such as `surface/friction`. A second stays unread.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, tag| element.all(&[tag]).next())
    }

    pub fn need(&self, path: &str) -> Result<&Self> {
        self.find(path).ok_or_else(|| self.fault(format!("needs a <{path}>")))
    }

    /// The first child, whatever its tag.
    pub fn first(&self) -> Option<&Self> {
        self.children.first().inspect(|child| child.read.set(true))
    }

    /// Whether a tag at any depth starts with `prefix`.
    pub fn mentions(&self, prefix: &str) -> bool {
        self.children.iter().any(|child| child.tag.starts_with(prefix) || child.mentions(prefix))
    }

    /// An attribute that is not empty.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|attribute| attribute.key == key)?;
        found.read.set(true);
        Some(found.value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn need_attribute(&self, key: &str) -> Result<&str> {
        self.attribute(key).ok_or_else(|| self.fault(format!("needs the attribute `{key}`")))
    }

    /// Its `value`, as URDF gives that, or its text, as SDFormat does.
    pub fn content(&self) -> &str {
        self.attribute("value").unwrap_or(self.text.trim())
    }

    /// An attribute or the content of a child, with the element that has it.
    pub fn word(&self, key: &str) -> Option<(&Self, &str)> {
        let own = self.attribute(key).map(|value| (self, value));
        own.or_else(|| self.find(key).map(|child| (child, child.content())))
    }

    pub fn need_word(&self, key: &str) -> Result<&str> {
        let word = self.word(key).map(|word| word.1).filter(|word| !word.is_empty());
        word.ok_or_else(|| self.fault(format!("needs a `{key}`")))
    }

    /// `text` as finite numbers, of one of these counts. Messages call it `key`.
    pub fn parse_numbers(&self, key: &str, text: &str, counts: &[usize]) -> Result<Vec<f64>> {
        let numbers = text
            .split_whitespace()
            .map(|word| word.parse().ok().filter(|x: &f64| x.abs() <= LARGEST));
        numbers
            .collect::<Option<Vec<_>>>()
            .filter(|numbers| counts.contains(&numbers.len()))
            .ok_or_else(|| {
                let wanted = match counts[0] {
                    1 => "a finite number".into(),
                    count => format!("{count} finite numbers parted by spaces"),
                };
                let subject = if key == self.tag { String::new() } else { format!("`{key}` ") };
                let hint =
                    if text.contains('$') { "; expand the file first, with `xacro`" } else { "" };
                self.fault(format!("{subject}must be {wanted}, but is `{text:.80}`{hint}"))
            })
    }

    pub fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f64; N]>> {
        let numbers = self.word(key).map(|(owner, text)| owner.parse_numbers(key, text, &[N]));
        Ok(numbers.transpose()?.map(|numbers| std::array::from_fn(|index| numbers[index])))
    }

    pub fn need_numbers<const N: usize>(&self, key: &str) -> Result<[f64; N]> {
        self.numbers(key)?.ok_or_else(|| self.fault(format!("needs a `{key}`")))
    }

    pub fn need_number(&self, key: &str) -> Result<f64> {
        self.need_numbers(key).map(|[number]| number)
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        Ok(self.numbers(key)?.map(|[number]| number))
    }

    /// A joint's limit, which may be infinite.
    pub fn bound(&self, key: &str) -> Result<Option<f64>> {
        match self.word(key).and_then(|word| word.1.parse::<f64>().ok()) {
            Some(far) if far.abs() > UNLIMITED => Ok(Some(UNLIMITED.copysign(far))),
            _ => self.number(key),
        }
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        let flag = self.word(key).map(|(owner, text)| match &*text.to_lowercase() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(owner.fault(format!("must have `{key}` true or false, but has `{text:.80}`"))),
        });
        flag.transpose()
    }

    /// Counts these attributes and children as read, with all that is in them.
    pub fn pass_over(&self, keys: &[&str]) {
        keys.iter().for_each(|key| _ = self.attribute(key));
        self.all(keys).for_each(Self::pass_over_all);
    }

    pub fn pass_over_all(&self) {
        self.attributes.iter().for_each(|attribute| attribute.read.set(true));
        for child in &self.children {
            child.read.set(true);
            child.pass_over_all();
        }
    }

    /// Passes over a child if it holds this number, which is the one that has no effect.
    pub fn pass_over_if(&self, tag: &str, idle: f64) {
        let is_idle = |child: &&Self| child.tag == tag && child.content().parse() == Ok(idle);
        self.children.iter().filter(is_idle).for_each(|child| child.read.set(true));
    }

    /// Visits what has not been read: its element, and words for it.
    pub fn for_each_unread(&self, visit: &mut impl FnMut(&Self, String)) {
        for Attribute { key, read, .. } in &self.attributes {
            if !(read.get() || key == "name" || key.starts_with("xml") || key.starts_with("xsi:")) {
                visit(self, format!("`{key}` of <{}>", self.tag));
            }
        }
        for child in &self.children {
            if child.read.get() {
                child.for_each_unread(visit);
            } else if self
                .children
                .iter()
                .take(100)
                .any(|other| other.read.get() && other.tag == child.tag)
            {
                visit(child, format!("a further <{}> in <{}>", child.tag, self.tag));
            } else {
                visit(child, format!("<{}> in <{}>", child.tag, self.tag));
            }
        }
    }
}
