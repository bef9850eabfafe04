//! A scene: reading, changing, saving and packing it.

use std::path::PathBuf;

use osculate::scene::NewValue;
use pyo3::prelude::*;

use crate::convert::{Result, json};
use crate::threads::here;

#[pyclass(module = "osculate._native")]
#[derive(Clone)]
pub struct Scene(pub osculate::Scene);

/// A number, or any other value as JSON.
#[derive(FromPyObject)]
pub enum Value {
    Number(f64),
    Json(String),
}

impl Value {
    pub fn parsed(&self) -> Result<NewValue> {
        match self {
            Self::Number(number) => Ok((*number).into()),
            Self::Json(text) => {
                Ok(NewValue::try_from(&serde_json::from_str::<serde_json::Value>(text)?)?)
            }
        }
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new() -> Self {
        Self(osculate::Scene::default().anchored())
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(here(py, || osculate::Scene::load(path))?.anchored()))
    }

    #[staticmethod]
    fn from_toml(text: &str) -> Result<Self> {
        Ok(Self(osculate::Scene::from_toml(text)?.anchored()))
    }

    #[staticmethod]
    fn from_json(text: &str) -> Result<Self> {
        Ok(Self(osculate::Scene::from_json(text)?.anchored()))
    }

    #[staticmethod]
    fn unpack(bytes: &[u8]) -> Result<Self> {
        Ok(Self(osculate::Scene::unpack(bytes)?))
    }

    fn pack(&self) -> Result<Vec<u8>> {
        Ok(self.0.pack()?)
    }

    fn to_json(&self) -> Result<String> {
        json(&self.0.to_json()?)
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn add(&mut self, table: &str, keys: &str) -> Result<()> {
        Ok(self.0.add_table(table, &serde_json::from_str(keys)?)?)
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        Ok(self.0.remove(name)?)
    }

    fn carry(&mut self, file: PathBuf) -> Result<()> {
        Ok(self.0.carry(&file)?)
    }

    fn set(&mut self, path: &str, value: Value) -> Result<()> {
        Ok(self.0.set(path, value.parsed()?)?)
    }

    fn get(&self, py: Python, path: &str) -> Result<f64> {
        Ok(here(py, || self.0.get(path))?)
    }

    fn names(&self) -> (Vec<&str>, Vec<&str>) {
        (
            self.0.bodies.iter().map(|body| &*body.name).collect(),
            self.0.joints.iter().map(|joint| &*joint.name).collect(),
        )
    }
}
